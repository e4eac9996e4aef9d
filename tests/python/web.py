"""A web server on loopback, which can be made to misbehave."""

import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from sources import WithSource


class Handler(BaseHTTPRequestHandler):
    """Serves the server's `root`, unless its `meddle` has answered."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        if not self.server.meddle(self):
            self.send_file()

    def file_name(self):
        return unquote(urlsplit(self.path).path)[1:]

    def send_file(self, ranges=True, share=1.0, sized=True, fields=None):
        file = self.server.root / self.file_name()
        if not file.is_file():
            return self.answer(404)
        content = file.read_bytes()
        fields = {"ETag": str(file.stat().st_mtime_ns)} | (fields or {})
        asked = ranges and re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not asked:
            return self.answer(200, content, fields, share, sized)
        first, last = int(asked[1]), min(int(asked[2]), len(content) - 1)
        if first > last:
            return self.answer(416, fields={"Content-Range": f"bytes */{len(content)}"})
        fields["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
        return self.answer(206, content[first : last + 1], fields, share)

    def answer(self, status, body=b"", fields=None, share=1.0, sized=True):
        self.send_response(status)
        for name, value in ((fields or {}) | ({"Content-Length": len(body)} if sized else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: round(len(body) * share + 0.01)])
        self.close_connection = share < 1 or not sized
        return True

    def trickle(self, start):
        """Sends ten bytes a second after `start`, until the client hangs up."""
        self.wfile.write(start)
        while True:
            self.wfile.write(b"x")
            time.sleep(0.1)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """A client may hang up once it has what it wants."""


class WithServer(WithSource):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def serve(self, host="127.0.0.1"):
        server = self.enterContext(Server((host, 0), Handler))
        server.root, server.requests, server.meddle = self.served, [], lambda request: self.meddle(request)
        server.url = f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)
        return server

    def meddle(self, request):
        return False

    def address(self, path):
        return f"{self.server.url}/{path}"
