"""The lab in Firefox. Playwright drives only its own build, so here a page drives the lab."""

import json
import queue
import shutil
import subprocess
import threading
from functools import partial
from http.server import ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from tests.browser.conftest import SITE, Quiet

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
DRIVER = b"""<!doctype html><iframe src="lab/index.html"></iframe><script type="module">
const lab = document.querySelector("iframe").contentWindow, seen = [];
async function find(selector) {
  while (!lab.document.querySelector(selector)) await new Promise(go => setTimeout(go, 100));
  return lab.document.querySelector(selector);
}
(await find("#talk-ja input")).value = "hello";
for (const [room, result] of [["tasks", ".verdict"], ["gradient", ".verdict"], ["z", ".reply"]]) {
  lab.location.hash = room;
  (await find(`#room-${room}:not([hidden]) button.main`)).click();
  seen.push((await find(`#room-${room} :is(${result}, .failed)`)).textContent);
}
(await find("#talk-ja button.main")).click();
seen.push((await find("#talk-ja :is(small, .failed)")).textContent);
fetch(`seen/${encodeURIComponent(JSON.stringify(seen))}`);
</script>"""


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
def test_it_checks_and_talks_in_firefox(tmp_path):
    reports = queue.Queue()

    class Handler(Quiet):
        def do_GET(self):
            if self.path.startswith("/seen/"):
                reports.put(json.loads(unquote(self.path[6:])))
            if self.path != "/driver":
                return super().do_GET()
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + DRIVER)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = server.server_port
        proxy = {"type": 1, "http": "127.0.0.1", "ssl": "127.0.0.1"}  # so that it calls no one else
        proxy |= {"http_port": port, "ssl_port": port}
        lines = (f'user_pref("network.proxy.{k}", {json.dumps(x)});\n' for k, x in proxy.items())
        (tmp_path / "user.js").write_text("".join(lines))
        command = [FIREFOX, "--headless", "--profile", tmp_path, f"http://127.0.0.1:{port}/driver"]
        with subprocess.Popen(command) as firefox:
            try:
                task, gradient, reply, probability = reports.get(timeout=300)
            finally:
                firefox.terminate()
                server.shutdown()
    assert (task, gradient) == ("not started", "passed")
    assert "parakeets" in reply and probability.endswith("%")
