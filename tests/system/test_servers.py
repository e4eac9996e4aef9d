"""Sources behind nginx, OpenSSH's sshd and rclone's S3 server. servers.sh runs it."""

import os
import unittest

import servers
from sources import AnySource, ListingSource


class Nginx(AnySource, unittest.TestCase):
    def setUp(self):
        super().setUp()
        self.port = self.enterContext(servers.nginx(self.served, self.scratch, tls=True))
        self.env["CURL_CA_BUNDLE"] = str(self.scratch / "cert.pem")

    def address(self, path):
        return f"https://127.0.0.1:{self.port}/{path}"

    def test_an_unknown_certificate_is_refused(self):
        del self.env["CURL_CA_BUNDLE"]
        self.assertIn("certificate", str(self.dsverify("check", self.address("team/train"), status=3)))

    def test_the_page_of_a_folder_is_not_taken_for_a_file(self):
        self.dsverify("check", "--no-manifest", self.address("team"), status=3)


class Sshd(ListingSource, unittest.TestCase):
    def setUp(self):
        super().setUp()
        port = self.enterContext(servers.sshd(self.scratch, os.environ["PATH"]))
        self.env["PATH"] = servers.configure_ssh(self.scratch, port) + ":" + self.env["PATH"]

    def address(self, path):
        return f"box:{self.served}/{path}"

    def test_a_jump_host_works(self):
        self.assert_syncs(f"inner:{self.source}")


class S3(ListingSource, unittest.TestCase):
    port = None

    def address(self, path):
        # Only now, since it remembers the files that it has seen.
        self.port = self.port or self.enterContext(servers.s3(self.served))
        self.env = servers.S3_KEYS | self.env | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}"}
        return f"s3://{path}"

    def test_a_wrong_secret_is_refused(self):
        self.env["AWS_SECRET_ACCESS_KEY"] = "wrong"
        self.assertIn("SignatureDoesNotMatch", str(self.dsverify("check", self.address("team/train"), status=3)))
