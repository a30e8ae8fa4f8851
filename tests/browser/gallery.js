// Takes the pictures that reports/README.md shows, from the reports beside it.

import { launch, open } from "./browser.js";

const browser = await launch();
const look = { viewport: { width: 1040, height: 900 } };
for (const [report, picture, title] of [
  ["catch_study", "catch_study", ""],
  ["catch_study", "film", "One run of the synthetic rig among"],
  ["catch_study", "phase", "The state spirals out"],
  ["phase_space", "portrait", "Loops swing"],
]) {
  const { page } = await open(browser, `reports/${report}/report.html`, {
    ...look,
    deviceScaleFactor: picture === "portrait" ? 1 : 1.5,
    reducedMotion: "reduce",
  });
  const figure = page.locator("figure.drawn", { hasText: title }).first();
  const box = /** @type {{ y: number, height: number }} */ (await figure.boundingBox());
  const top = title ? box.y - 20 : 0;
  const clip = { x: 0, y: top, width: look.viewport.width, height: box.y + box.height + 20 - top };
  await page.screenshot({ path: `reports/${picture}.png`, clip, fullPage: true });
  await page.close();
}
await browser.close();
