"""Takes live.png from the demo, after two minutes of it: python -m docs.images.live"""

import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks._browser import chromium

command = [sys.executable, "-m", "pirtrack", "demo", "--no-browser"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo:
    try:
        url = next(found[0] for line in demo.stderr if (found := re.search(r"http://\S+", line)))
        time.sleep(120)
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 760}, locale="en-GB", reduced_motion="reduce")
            page.goto(url)
            page.wait_for_selector("[data-track]")
            page.wait_for_timeout(4000)  # for the trails and the signals
            page.screenshot(path=Path(__file__).with_suffix(".png"))
    finally:
        demo.terminate()
