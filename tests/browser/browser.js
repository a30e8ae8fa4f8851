// Opens reports in headless Chromium, as a reader would: from a file, with no server.

import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Browser} Browser */
/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{ page: Page, problems: string[] }} Opened Problems are console errors and requests. */

export const wide = { width: 1280, height: 900 };
export const narrow = { width: 375, height: 740 };

/** @returns {Promise<Browser>} The `chromium` on the path, or the program that CHROMIUM names. */
export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * @param {Browser} browser
 * @param {string} file
 * @param {import("playwright-core").BrowserContextOptions} options
 * @returns {Promise<Opened>}
 */
export async function open(browser, file, options = {}) {
  const page = await browser.newPage({ viewport: wide, offline: true, ...options });
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const problems = [];
  page.on(
    "console",
    (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()),
  );
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on("request", (request) => request.url() !== url && problems.push(`requested ${request.url()}`));
  await page.goto(url);
  await page
    .waitForSelector("html[data-ready]", { timeout: 20_000 })
    .catch(() => problems.push("the page did not finish drawing"));
  return { page, problems };
}
