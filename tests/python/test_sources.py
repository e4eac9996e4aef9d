"""Sources behind servers of our own, which can be made to misbehave. tests/system/servers.py has real ones."""

import re
import shutil
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote_plus, unquote, urlsplit

from sources import AnySource, ListingSource, WithSource, flip


class Handler(BaseHTTPRequestHandler):
    """Serves the server's `root`, unless its `meddle` has answered."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        if not self.server.meddle(self):
            self.send_file()

    def send_file(self, ranges=True, share=1.0, sized=True):
        file = self.server.root / unquote(urlsplit(self.path).path)[1:]
        if not file.is_file():
            return self.answer(404)
        content = file.read_bytes()
        fields = {"ETag": str(file.stat().st_mtime_ns)}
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


class Http(WithServer, AnySource, unittest.TestCase):
    pass


class HttpWithoutRanges(Http):
    def meddle(self, request):
        return request.send_file(ranges=False)


class HttpThatBreaksOff(Http):
    def meddle(self, request):
        return request.send_file(share=0.99)


class HttpFaults(WithServer, unittest.TestCase):
    def for_large_file(self, meddle):
        self.meddle = lambda asked: "large" in asked.path and asked.headers["Range"] != "bytes=0-0" and meddle(asked)

    def test_a_failure_of_the_network_is_never_damage(self):
        for meddle in (
            lambda request: request.answer(500),
            lambda request: request.answer(403),
            lambda request: request.send_file(share=0),
            lambda request: time.sleep(9),
            lambda request: request.answer(206, b"x", {"Content-Range": "bytes 77-77/9000000"}),
        ):
            self.env["DSVERIFY_TIMEOUT"] = "1"
            self.for_large_file(meddle)
            self.assertEqual(self.codes("check", self.address("team/train"), status=3), {"network-error"})
        self.assertEqual(self.codes("sync", self.address("team/train"), self.copy, status=3), {"network-error"})
        self.for_large_file(lambda request: False)
        self.assert_syncs(self.address("team/train"))

    def test_a_server_that_trickles_is_given_up(self):
        def send_one_byte_of_the_range(request):
            time.sleep(0.1)
            first = int(re.findall(r"\d+", request.headers["Range"])[0])
            return request.answer(206, b"x", {"Content-Range": f"bytes {first}-{first}/9000000"})

        for meddle in (
            lambda request: request.trickle(b"HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n"),
            send_one_byte_of_the_range,
        ):
            self.env["DSVERIFY_TIMEOUT"] = "1"
            self.for_large_file(meddle)
            self.assert_gives_up_on_a_trickle(self.address("team/train"))

    def test_an_old_server_gets_no_more_connections_than_pythons_can_queue(self):
        waiting, counts = set(), []

        def answer_late(request):
            request.protocol_version = "HTTP/1.0"
            waiting.add(request)
            counts.append(len(waiting))
            time.sleep(0.05)
            waiting.remove(request)
            request.send_file()
            request.close_connection = True
            return True

        self.meddle = answer_late
        self.dsverify("check", self.address("team/train"), "--threads", "16")
        self.assertLessEqual(max(counts), 5)

    def test_a_busy_server_is_asked_again(self):
        self.meddle = lambda request: len(self.server.requests) % 3 == 1 and request.answer(503)
        self.assert_syncs(self.address("team/train"))

    def test_a_cut_reply_of_no_stated_length_is_not_taken_for_the_file(self):
        shares = iter([1, 0.5])
        self.meddle = lambda request: request.send_file(False, next(shares, 1) if "large" in request.path else 1, False)
        self.dsverify("check", self.address("team/train"))

    def test_a_new_version_meanwhile_is_not_damage(self):
        once = threading.Lock()

        def publish(_):
            with once:
                if not (self.source / "new").exists():
                    (self.source / "new").touch()
                    flip(self.source / "cat/1.jpg", 900)
                    flip(self.source / "large.bin", 900)
                    self.dsverify("manifest", self.source, "--overwrite")

        self.for_large_file(publish)
        self.assertEqual(self.codes("sync", self.address("team/train"), self.copy, status=3), {"changed-during-check"})
        self.assert_syncs(self.address("team/train"))
        (self.source / "new").unlink()
        self.dsverify("manifest", self.source, "--overwrite")
        self.assertEqual(self.codes("check", self.address("team/train"), status=3), {"changed-during-check"})

    def test_secrets_reach_neither_the_report_nor_another_host(self):
        other = self.serve("127.0.0.2")
        other.meddle = lambda request: False
        self.meddle = lambda request: request.answer(302, fields={"Location": other.url + urlsplit(request.path).path})
        address = self.address("team/train?sig=secret").replace("//", "//me:secret@")
        self.assertNotIn("secret", str(self.assert_syncs(address)) + str(self.dsverify("check", address)))
        self.assertNotIn(b"secret", (self.copy / "dsverify.manifest.origin").read_bytes())
        self.assertTrue(all(fields["Authorization"] and "?sig=secret" in path for path, fields in self.server.requests))
        self.assertFalse(any(fields["Authorization"] for _, fields in other.requests))
        self.meddle = lambda request: request.answer(401)
        self.assertNotIn("secret", str(self.dsverify("diff", address, address, status=3)))

    def test_a_login_page_is_not_damage(self):
        def ask_for_login(request):
            if "login" in request.path:
                return request.answer(200, b"<html>", {"Content-Type": "text/html"})
            return "manifest" not in request.path and request.answer(302, fields={"Location": "/login/"})

        self.meddle = ask_for_login
        self.assertEqual(self.codes("check", self.address("team/train"), status=3), {"network-error"})

    def test_a_redirect_leads_to_no_local_file(self):
        self.meddle = lambda request: request.answer(302, fields={"Location": f"file://{self.served}{request.path}"})
        self.assertEqual(self.codes("sync", self.address("team/train"), self.copy, status=3), {"network-error"})

    def test_repair_goes_on_to_the_next_copy(self):
        shutil.copytree(self.source, self.copy)
        flip(self.copy / "large.bin", 900)
        self.for_large_file(lambda request: request.answer(403))
        self.dsverify("repair", self.copy, "--from", self.address("team/train"), status=3)
        self.dsverify("repair", self.copy, "--from", self.address("team/train"), "--from", self.source)


class S3(WithServer, ListingSource, unittest.TestCase):
    """A bucket in eu-west-9, whose listings have three keys to a page."""

    def setUp(self):
        super().setUp()
        (self.scratch / ".aws").mkdir()
        (self.scratch / ".aws/credentials").write_text(
            "[other]\naws_access_key_id = WRONG\n[team]\r\naws_access_key_id=KEY\r\n"
            "aws_secret_access_key = secret\naws_session_token = token=\n"
        )
        self.env |= {"AWS_ENDPOINT_URL": self.server.url, "AWS_PROFILE": "team"}

    def address(self, path):
        return f"s3://{path}"

    def meddle(self, request):
        signed = request.headers["Authorization"] or ""
        if "Credential=KEY/" not in signed or request.headers["x-amz-security-token"] != "token=":
            return request.answer(403, b"<Error><Code>InvalidToken</Code><Token-0>token=</Token-0></Error>")
        if "/eu-west-9/" not in signed:
            return request.answer(301, fields={"x-amz-bucket-region": "eu-west-9"})
        query = {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}
        if "list-type" not in query:
            return False
        files = sorted(path for path in (self.served / "team" / query["prefix"]).rglob("*") if path.is_file())
        start = int(query.get("continuation-token", 0))
        page = f"<EncodingType>url</EncodingType><IsTruncated>{str(start + 3 < len(files)).lower()}</IsTruncated>"
        page += f"<NextContinuationToken>{start + 3}</NextContinuationToken>"
        for file in files[start : start + 3]:
            key = quote_plus(str(file.relative_to(self.served / "team")), "/")
            page += f"<Contents><Key>{key}</Key><Size>{file.stat().st_size}</Size></Contents>"
        return request.answer(200, f"<ListBucketResult>{page}</ListBucketResult>".encode())

    def test_a_listing_that_trickles_is_given_up(self):
        answer = self.meddle
        start = b"HTTP/1.1 200 OK\r\n\r\n"
        self.meddle = lambda request: request.trickle(start) if "list-type" in request.path else answer(request)
        self.env["DSVERIFY_TIMEOUT"] = "1"
        self.assertIn("less than 64 KiB", str(self.dsverify("check", self.address("team/train"), status=3)))

    def test_a_refusal_is_named_without_the_token(self):
        self.env |= {"AWS_ACCESS_KEY_ID": "OTHER", "AWS_SECRET_ACCESS_KEY": "secret"}
        report = str(self.dsverify("check", "s3://team/train", status=3))
        self.assertIn("403 InvalidToken", report)
        self.assertNotIn("token=", report)


class Ssh(ListingSource, unittest.TestCase):
    """With an ssh that runs the command here."""

    def setUp(self):
        super().setUp()
        self.env["PATH"] = f"{self.scratch}:{self.env['PATH']}"
        self.far_end('echo Welcome; eval "$3"')

    def far_end(self, script):
        ssh = self.scratch / "ssh"
        ssh.write_text(f"#!/bin/bash\ncd {self.served}\n{script}\n")
        ssh.chmod(0o755)

    def address(self, path):
        return f"me@box:~/{path}"

    def test_a_lost_connection_is_made_again(self):
        self.far_end('[[ -e lost ]] && exec $3; touch lost; exec $3 > >(stdbuf -o0 head -c 3000000; kill $$)')
        self.assert_syncs(self.address("team/train"))
        self.assertTrue((self.served / "lost").exists())

    def test_failures_say_what_to_do(self):
        self.env["DSVERIFY_TIMEOUT"] = "1"
        for script, words in (
            ("PATH=/nowhere $3", "DSVERIFY_REMOTE_COMMAND"),
            ("echo Permission denied >&2; exit 255", "Permission denied"),
            ("exec sleep 30", "no answer"),
        ):
            self.far_end(script)
            self.assertIn(words, self.dsverify("check", "box:train", status=3)["findings"][0]["message"])

    def test_a_far_end_that_trickles_is_given_up(self):
        self.env["DSVERIFY_TIMEOUT"] = "1"
        self.far_end("$3 | { dd bs=1 count=100 status=none; while sleep 0.1 && head -c 1; do :; done; }")
        self.assert_gives_up_on_a_trickle(self.address("team/train"))

    def test_a_path_is_never_a_command(self):
        self.source.rename(self.served / "a b;$(touch x)")
        self.dsverify("check", "box:a b;$(touch x)")
        self.assertIn("no host", str(self.dsverify("check", "a;touch x:train", status=3)))
        self.assertFalse((self.served / "x").exists())
