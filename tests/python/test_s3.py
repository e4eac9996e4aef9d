"""Sources behind a server that behaves as S3 and its kin document. botocore judges the signatures."""

import gzip
import json
import re
import shlex
import subprocess
import unittest
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qs, quote_plus, urlsplit

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from sources import ListingSource, flip
from web import WithServer

REGION = "eu-west-9"


def error(request, status, code):
    """Amazon's repeats the token."""
    token = request.headers["x-amz-security-token"]
    return request.answer(status, f"<Error><Code>{code}</Code><Token-0>{token}</Token-0></Error>".encode())


def is_signed_by(request, key):
    authorization = request.headers["Authorization"]
    names = re.search("SignedHeaders=([^,]*)", authorization)[1].split(";")
    signed = AWSRequest(
        "GET", f"http://{request.headers['Host']}{request.path}", {n: request.headers[n] for n in names}
    )
    signed.context["timestamp"] = request.headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(key, f"secret of {key}"), "s3", REGION)
    signature = signer.signature(signer.string_to_sign(signed, signer.canonical_request(signed)), signed)
    amazons = {name.lower() for name in request.headers if name.lower().startswith("x-amz-")}
    return authorization.endswith(f"Signature={signature}") and amazons <= set(names)


class WithBucket(WithServer):
    """A bucket named team, whose listings have three keys to a page."""

    def setUp(self):
        super().setUp()
        (self.scratch / ".aws").mkdir()
        self.configure(credentials="[other]\naws_access_key_id = WRONG\n[team]\r\n" + self.lines_for("KEY"))
        self.env |= {"AWS_ENDPOINT_URL": self.server.url, "AWS_PROFILE": "team"}
        self.good_keys = {"KEY"}

    def configure(self, **files):
        for name, text in files.items():
            (self.scratch / ".aws" / name).write_text(text)

    def lines_for(self, key):
        return f"aws_access_key_id={key}\r\naws_secret_access_key = secret of {key}\naws_session_token = token={key}\n"

    def address(self, path):
        return f"s3://{path}"

    def meddle(self, request):
        return self.refuse_keys(request) or self.serve_bucket(request)

    def refuse_keys(self, request):
        signed = re.search(r"Credential=(\w+)/\d+/([^/]*)/s3/", request.headers["Authorization"] or "")
        if not signed:
            return error(request, 403, "AccessDenied")
        if signed[1] not in self.good_keys or request.headers["x-amz-security-token"] != f"token={signed[1]}":
            return error(request, 400, "ExpiredToken")
        if signed[2] != REGION:
            return request.answer(301, fields={"x-amz-bucket-region": REGION})
        return not is_signed_by(request, signed[1]) and error(request, 403, "SignatureDoesNotMatch")

    def serve_bucket(self, request, fields=None):
        query = {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}
        if "list-type" not in query:
            return False
        files = sorted(path for path in (self.served / "team" / query["prefix"]).rglob("*") if path.is_file())
        start = int(query.get("continuation-token", "+/0=").strip("+/="))
        page = f"<EncodingType>url</EncodingType><IsTruncated>{str(start + 3 < len(files)).lower()}</IsTruncated>"
        page += f"<NextContinuationToken>+/{start + 3}=</NextContinuationToken>"
        for file in files[start : start + 3]:
            key = quote_plus(str(file.relative_to(self.served / "team")), "/")
            page += f"<Contents><Key>{key}</Key><Size>{file.stat().st_size}</Size></Contents>"
        return request.answer(200, f"<ListBucketResult>{page}</ListBucketResult>".encode(), fields)

    def complaint(self):
        return str(self.dsverify("check", "s3://team/train", status=3))


class S3(WithBucket, ListingSource, unittest.TestCase):
    def test_a_listing_that_trickles_is_given_up(self):
        answer = self.meddle
        start = b"HTTP/1.1 200 OK\r\n\r\n"
        self.meddle = lambda request: request.trickle(start) if "list-type" in request.path else answer(request)
        self.env["DSVERIFY_TIMEOUT"] = "1"
        self.assertIn("less than 64 KiB", self.complaint())


class Keys(WithBucket, unittest.TestCase):
    def give_keys_by(self, script):
        (self.scratch / "my login").write_text(script)
        command = f"sh {shlex.quote(str(self.scratch / 'my login'))}"
        self.configure(credentials="", config=f"[profile team]\ncredential_process = {command}\n")

    def keys_in_json(self, key, **more):
        keys = {"Version": 1, "AccessKeyId": key, "SecretAccessKey": f"secret of {key}", "SessionToken": f"token={key}"}
        return json.dumps(keys | more)

    def replace_keys_midway(self, replace):
        def meddle(request):
            if "large" in request.path and self.good_keys == {"KEY"}:
                replace()
                self.good_keys = {"NEW"}
            return WithBucket.meddle(self, request)

        self.meddle = meddle

    def test_a_refusal_is_named_without_the_token(self):
        self.good_keys = set()
        self.assertIn("400 ExpiredToken", self.complaint())
        self.assertNotIn("token=", self.complaint())

    def test_a_wrong_secret_is_refused(self):
        self.env |= {"AWS_ACCESS_KEY_ID": "KEY", "AWS_SECRET_ACCESS_KEY": "other", "AWS_SESSION_TOKEN": "token=KEY"}
        self.assertIn("SignatureDoesNotMatch", self.complaint())
        del self.env["AWS_SECRET_ACCESS_KEY"]
        self.assertIn("no secret access key", self.complaint())

    def test_keys_that_expire_are_read_again_from_their_file(self):
        self.replace_keys_midway(lambda: self.configure(credentials="[team]\n" + self.lines_for("NEW")))
        self.assert_syncs("s3://team/train")

    def test_credential_process_runs_once_for_each_set_of_keys_and_the_job_sees_none(self):
        keys, runs = self.scratch / "keys", self.scratch / "runs"
        in_an_hour = datetime.now(timezone(timedelta(hours=-8))) + timedelta(hours=1)
        keys.write_text(self.keys_in_json("KEY", Expiration=in_an_hour.isoformat()))
        self.give_keys_by(f"read -r line; echo >>{runs}; cat {keys}")
        self.replace_keys_midway(lambda: keys.write_text(self.keys_in_json("NEW")))
        self.env["DSVERIFY_CACHE_DIR"] = str(self.scratch / "cache")
        words = ["dsverify", "run", self.copy, "--from", "s3://team/train", "--", "sh", "-c", "env; cat"]
        done = subprocess.run(words, env=self.env, input=b"for the job\n", capture_output=True, check=True)
        self.assertIn(b"for the job", done.stdout)
        self.assertEqual(len(runs.read_text()), 2)
        stored = [
            path.read_bytes()
            for top in (self.copy, self.scratch / "cache")
            for path in top.rglob("*")
            if path.is_file()
        ]
        self.assertFalse(any(b"token=" in each or b"secret of" in each for each in (done.stdout, done.stderr, *stored)))

    def test_a_credential_process_that_fails_is_named_without_its_output(self):
        for script, words in (
            ("echo Your session has expired >&2; exit 255", "status 255: Your session has expired"),
            ("echo secret of KEY", "has to print JSON"),
            (f"echo '{self.keys_in_json('KEY', Version=2)}'", "Version 1"),
        ):
            self.give_keys_by(script)
            self.assertIn(words, self.complaint())
            self.assertNotIn("secret of", self.complaint())
        self.assertEqual(self.server.requests, [])

    def test_a_profile_without_keys_is_told_of_credential_process(self):
        self.configure(credentials="", config="[profile team]\nsso_session = work\n")
        self.assertIn("set credential_process", self.complaint())

    def test_a_public_bucket_can_be_read_unsigned_while_keys_are_set(self):
        self.meddle = lambda request: self.serve_bucket(request)
        self.env["AWS_NO_SIGN_REQUEST"] = "YES"
        self.assert_syncs("s3://team/train")
        self.assertEqual({fields["Authorization"] for _, fields in self.server.requests}, {None})

    def test_the_requester_pays_only_when_asked_to(self):
        self.meddle = lambda request: (
            WithBucket.meddle(self, request)
            if request.headers["x-amz-request-payer"] == "requester"
            else error(request, 403, "AccessDenied")
        )
        self.assertIn("AccessDenied", self.complaint())
        self.env["AWS_REQUEST_PAYER"] = "requester"
        self.dsverify("check", "s3://team/train")


class Addresses(WithBucket, unittest.TestCase):
    def setUp(self):
        super().setUp()
        # Whatever is meant for another host ends at this server.
        self.env |= {"https_proxy": self.server.url, "no_proxy": "127.0.0.1,localhost"}

    def accept_only_virtual_hosts(self, status, code):
        def meddle(request):
            if not request.headers["Host"].startswith("team."):
                return error(request, status, code)
            refused = self.refuse_keys(request)
            request.path = "/team" + request.path
            return refused or self.serve_bucket(request)

        self.meddle = meddle
        # libcurl takes every name below localhost for this machine.
        self.env["AWS_ENDPOINT_URL"] = self.server.url.replace("127.0.0.1", "localhost")

    def test_a_store_that_asks_for_virtual_hosts_gets_them(self):
        for status, code in ((400, "PathStyleRequestNotAllowed"), (403, "SecondLevelDomainForbidden")):
            self.accept_only_virtual_hosts(status, code)
            self.dsverify("check", "s3://team/train")

    def test_so_does_one_that_is_configured_for_them(self):
        self.accept_only_virtual_hosts(404, "NoSuchBucket")
        self.configure(config=f"[profile team]\ns3 =\n    addressing_style = virtual\nregion = {REGION}\n")
        self.dsverify("check", "s3://team/train")
        self.assertTrue(all(f"/{REGION}/" in fields["Authorization"] for _, fields in self.server.requests))

    def test_the_endpoint_is_found_in_each_form_of_config(self):
        del self.env["AWS_ENDPOINT_URL"], self.env["AWS_PROFILE"]
        ours, wrong = f"endpoint_url = {self.server.url}\n", f"endpoint_url = {self.server.url}/wrong\n"
        self.configure(credentials="[default]\n" + self.lines_for("KEY"))
        for config in (
            f"[profile default]\n{ours}",
            f"[default]\n{ours.replace(' =', ':')}",
            f"[default]\n# {wrong}s3 =\n  {ours}",
            f"[default]\n{wrong}services = mine\n[services mine]\ndynamodb =\n  {wrong}s3 =\n\t{ours}",
        ):
            self.configure(config=config)
            self.dsverify("check", "s3://team/train", "--quick")
        self.configure(config="[default]\nservices = mine\n[services mien]\n")
        self.assertIn("no section [services mine]", self.complaint())


class Verdicts(WithBucket, unittest.TestCase):
    def test_an_absent_key_of_a_bucket_that_cannot_be_listed_does_not_end_the_check(self):
        def refuse_what_is_absent(request):
            exists = "list-type" not in request.path and (self.served / request.file_name()).is_file()
            return self.refuse_keys(request) or (not exists and error(request, 403, "AccessDenied"))

        self.meddle = refuse_what_is_absent
        self.dsverify("check", "s3://team/train", "--decode")
        (self.source / "cat/2.jpg").unlink()
        self.assertEqual(self.codes("check", "s3://team/train", status=3), {"read-error"})
        flip(self.source / "cat/4.jpg", 900)
        findings = self.dsverify("check", "s3://team/train", status=1)["findings"]
        self.assertEqual(
            [each.get("path") for each in findings if each["severity"] != "note"], ["cat/4.jpg", "cat/2.jpg"]
        )

    def test_what_google_stores_gzipped_is_read_as_it_was_uploaded(self):
        plain = {}
        for name in ("0.tar", "cat/1.jpg"):
            plain[f"team/train/{name}"] = (self.source / name).read_bytes()
            (self.source / name).write_bytes(gzip.compress(plain[f"team/train/{name}"]))
        stored = {"x-goog-stored-content-encoding": "gzip"}
        for send in (
            lambda request: request.answer(200, plain[request.file_name()], stored, sized=False),
            lambda request: request.send_file(fields=stored | {"Content-Encoding": "gzip"}),
        ):
            self.meddle = lambda request, send=send: (
                self.refuse_keys(request)
                or self.serve_bucket(request, {"X-GUploader-UploadID": "1"})
                or (request.file_name() in plain and send(request))
            )
            self.dsverify("check", "s3://team/train")
            self.dsverify("check", "s3://team/train", "--no-manifest", "--decode")
            self.dsverify("sync", "s3://team/train", self.copy)
            (self.copy / "0.tar").unlink()
