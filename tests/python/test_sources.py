"""Sources behind servers of our own, which can be made to misbehave. tests/system/ has real ones."""

import base64
import email.utils
import itertools
import re
import shutil
import threading
import time
import unittest
from urllib.parse import urlsplit

from sources import AnySource, ListingSource, flip
from web import WithServer


class Http(WithServer, AnySource, unittest.TestCase):
    pass


class HttpWithoutRanges(Http):
    def meddle(self, request):
        return request.send_file(ranges=False)


class HttpThatBreaksOff(Http):
    def meddle(self, request):
        return request.send_file(share=0.99)


class HttpFromMirrors(Http):
    """No two replies have the same ETag."""

    tags = itertools.count()

    def meddle(self, request):
        return request.send_file(fields={"ETag": str(next(self.tags))})

    def test_check_names_damage_and_sync_does_not_copy_it(self):
        flip(self.source / "cat/1.jpg", 900)
        self.assertEqual(self.codes("check", self.address("team/train"), status=1), {"file-corrupt"})
        # Pieces of two versions would look just so.
        flip(self.source / "large.bin", 900)
        self.assertIn("changed-during-check", self.codes("check", self.address("team/train"), status=1))


class HttpLimits(WithServer, unittest.TestCase):
    def limit_for(self, seconds, fields_for):
        """The limit starts with the first range of the large file. Returns the times of the refusals."""
        refusals = []

        def refuse(request):
            if not refusals and "large" not in request.path:
                return False
            left = (refusals or [time.time()])[0] + seconds - time.time()
            if left > 0:
                refusals.append(time.time())
            return left > 0 and request.answer(429, fields=fields_for(left))

        self.meddle = refuse
        return refusals

    def test_it_waits_as_long_as_it_is_told_and_asks_no_more_meanwhile(self):
        self.env["DSVERIFY_TIMEOUT"] = "1"
        for fields_for in (
            lambda left: {"Retry-After": int(left) + 1},
            lambda left: {"Retry-After": email.utils.formatdate(time.time() + left + 1, usegmt=True)},
            lambda left: {"RateLimit": f'"api";r=400;t=250, "resolvers";r=0;t={int(left)}'},
        ):
            shutil.rmtree(self.copy, ignore_errors=True)
            refusals = self.limit_for(4.5, fields_for)
            self.assert_syncs(self.address("team/train"))
            self.assertEqual(len(refusals), 1)

    def test_a_wait_beyond_its_patience_is_refused_at_once(self):
        self.limit_for(7200, lambda left: {"Retry-After": 7200})
        self.assertIn("asks for 7200 s", str(self.dsverify("sync", self.address("team/train"), self.copy, status=3)))

    def test_a_redirect_is_followed_once_for_a_file_and_again_when_it_expires(self):
        store = self.serve("127.0.0.2")
        tickets = itertools.count()
        self.meddle = lambda request: request.answer(
            302, fields={"Location": f"{store.url}{request.path}?{next(tickets)}"}
        )
        store.meddle = lambda request: False
        self.assert_syncs(self.address("team/train"))
        self.assertLessEqual(sum("large" in path for path, _ in self.server.requests), 2)

        def expire_after_one_use(request):
            ticket = urlsplit(request.path).query
            return sum(path.endswith(f"?{ticket}") for path, _ in store.requests) > 1 and request.answer(403)

        store.meddle = expire_after_one_use
        self.dsverify("check", self.address("team/train"))

    def test_a_password_in_netrc_goes_to_its_host_alone(self):
        store = self.serve("127.0.0.2")
        store.meddle = lambda request: False
        self.meddle = lambda request: request.answer(302, fields={"Location": store.url + request.path})
        (self.scratch / ".netrc").write_text(
            "machine 127.0.0.1 login me password secret\ndefault login any password x\n"
        )
        self.assertNotIn("secret", str(self.assert_syncs(self.address("team/train"))))
        basic = "Basic " + base64.b64encode(b"me:secret").decode()
        self.assertEqual({fields["Authorization"] for _, fields in self.server.requests}, {basic})
        self.assertEqual({fields["Authorization"] for _, fields in store.requests}, {None})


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
        self.far_end("[[ -e lost ]] && exec $3; touch lost; exec $3 > >(stdbuf -o0 head -c 3000000; kill $$)")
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
