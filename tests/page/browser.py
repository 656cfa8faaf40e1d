"""Headless browsers that can open local files and nothing else."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.remote.webdriver import WebDriver

CHROMIUM_FLAGS = [
    "--headless=new",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]
FIREFOX_PREFERENCES: dict[str, int | bool] = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,  # No DNS over HTTPS either.
    "browser.download.folderList": 2,  # The folder that the test names.
    "browser.download.alwaysOpenPanel": False,
}


def program(name: str) -> str:
    """Given no path, Selenium would try to download one."""
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"{name} is not installed; tests/page/run installs it")
    return path


def start_chromium(downloads: Path) -> WebDriver:
    options = webdriver.ChromeOptions()
    for flag in CHROMIUM_FLAGS:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without this.
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(service=ChromiumService(program("chromedriver")), options=options)


def start_firefox(downloads: Path) -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    options.set_preference("browser.download.dir", str(downloads))
    return webdriver.Firefox(service=FirefoxService(program("geckodriver")), options=options)


BROWSERS = {"chromium": start_chromium, "firefox": start_firefox}


def resize(browser: WebDriver, width: int, height: int) -> None:
    """Firefox keeps a window at least 500 pixels wide."""
    if isinstance(browser, webdriver.Chrome):
        browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
        )
    else:
        bars = browser.execute_script("return outerHeight - innerHeight")
        browser.set_window_size(width, height + bars)
