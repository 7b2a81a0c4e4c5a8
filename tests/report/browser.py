"""Opening pages in headless Chromium, and measuring what it makes of them."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
MEASURE = """
function measure(frame) {
  const page = frame.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
  const labels = all("svg text").filter((text) => text.getBoundingClientRect().width);
  const inside = (text) => {
    const box = text.getBoundingClientRect(), chart = text.closest("svg").getBoundingClientRect();
    return box.left > chart.left - 3 && box.right < chart.right + 3;
  };
  const size = (text) => parseFloat(text.getAttribute("font-size"))
    * text.closest("svg").getScreenCTM().a;
  return {
    text: page.body.innerText,
    cells: all("tbody th").map((cell) => cell.textContent),
    chart_text: labels.map((text) => text.textContent),
    charts: all("svg").filter((chart) => chart.getBoundingClientRect().width).length,
    tags: [...new Set(all("*").map((element) => element.localName))],
    attributes: [...new Set(all("*").flatMap((element) => element.getAttributeNames()))],
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    smallest_label: Math.min(...labels.map(size)),
    clipped: labels.filter((text) => !inside(text)).map((text) => text.textContent),
  };
}
onload = () => {
  const found = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
  document.body.innerHTML = "<pre></pre>";
  document.querySelector("pre").textContent = found;
};
"""


def measured(pages, folder):
    """What Chromium finds in each (HTML, width in pixels)."""
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if browser is None:
        pytest.skip("Chromium is not on the PATH")
    frames = "".join(
        f'<iframe width="{width}" height="9000" srcdoc="{html.escape(page)}"></iframe>'
        for page, width in pages
    )
    stage = folder / "stage.html"
    stage.write_text(f'<meta charset="utf-8"><script>{MEASURE}</script>{frames}', "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    done = subprocess.run([*command, stage.as_uri()], capture_output=True, timeout=90)
    found = re.search("<pre>(\\[.*)</pre>", done.stdout.decode(), re.DOTALL)
    assert found, done.stderr.decode()
    return json.loads(html.unescape(found[1]))
