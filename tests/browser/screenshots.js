// node tests/browser/screenshots.js FOLDER REPORT.html...
// Pictures the first screen and every figure of each report: wide and narrow, light and dark.

import path from "node:path";
import { launch, narrow, open, wide } from "./browser.js";

const [folder, ...reports] = process.argv.slice(2);
const browser = await launch();
for (const report of reports) {
  for (const [size, viewport] of Object.entries({ wide, narrow })) {
    for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
      const { page, problems } = await open(browser, report, {
        viewport,
        colorScheme,
        reducedMotion: "reduce",
      });
      const file = (/** @type {string} */ name) =>
        path.join(folder, path.basename(path.dirname(report)), `${name}-${size}-${colorScheme}.png`);
      await page.screenshot({ path: file("top") });
      for (const figure of await page.locator("figure.drawn").all()) {
        await figure.screenshot({ path: file((await figure.getAttribute("id")) ?? "") });
      }
      for (const problem of problems) console.error(`${report}: ${problem}`);
      if (problems.length) process.exitCode = 1;
      await page.close();
    }
  }
}
await browser.close();
