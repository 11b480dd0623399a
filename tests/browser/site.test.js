// The site of `git chapters browse` in real browsers, from disk and served.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { BROWSERS, Project, plainServer } from "./rig.js";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const SCRIPT = "<script>document.title='RAN'</script>";
const LONG_PATH = "/srv/checkouts/storefront/packages/payments/src/webhooks/retry_schedule.rs";

/** Every address in the archived text leads here, so it must hear nothing. */
const trap = await plainServer();
const hostile = `"'></title></pre></code>${SCRIPT}<img src=${trap.url}/a onerror=alert(1)>

<iframe src=${trap.url}/b></iframe><link rel=stylesheet href=${trap.url}/c>
<meta http-equiv=refresh content='0;${trap.url}/d'>

[run](javascript:alert(1)) [data](data:text/html,x) [out](../../HEAD) <javascript:alert(2)>
![far](${trap.url}/e.png "a\\" onclick=\\"x")

| a |
|:-:|
| <b onmouseover=x>b |

\`\`\`"><script>
code
\`\`\`
`;

const image = (type, data) => ({
  type: "image",
  source: { type: "base64", media_type: type, data },
});
const exchange = (name, input, content) => [
  { role: "assistant", content: [{ type: "tool_use", id: "t", name, input }] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content }] },
];
const messages = [
  {
    role: "user",
    timestamp: "2026-03-14T09:00:00Z",
    content: [
      { type: "text", text: hostile },
      image("image/png", PIXEL),
      image("image/svg+xml", btoa('<svg onload="alert(1)"/>')),
    ],
  },
  ...exchange(hostile, { [hostile]: hostile }, `Grüße 数据 ${"long line\n".repeat(8000)}`),
  ...exchange("Edit", { file_path: hostile, old_string: "old", new_string: hostile }, hostile),
  ...exchange("Edit", { file_path: LONG_PATH, old_string: "1", new_string: "2" }, "ok"),
  ...exchange("Bash", { command: "make" }, "error: the walrus overflowed"),
  { role: "assistant", content: hostile },
];

/** Runs in a page. */
function inspect() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  for (const fold of all("details")) fold.open = true;
  return {
    title: document.title,
    text: document.body.textContent,
    active: all("body :is(script, iframe, link, meta)").length,
    attributes: all("*").flatMap((element) => element.getAttributeNames()),
    links: all("a").map((link) => link.href),
    anchors: all("[id]").map((element) => `#${element.id}`),
    images: all("img").map((image) => image.naturalWidth),
    styled: getComputedStyle(document.body).marginTop === "0px",
    overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  };
}

/** Runs in a page: the text of the message that its address names, if that is in view. */
function target() {
  const message = document.querySelector(":target")?.parentElement;
  const top = message?.getBoundingClientRect().top;
  return message && !message.closest("details:not([open])") && top >= 0 && top < innerHeight
    ? message.textContent
    : null;
}

for (const [name, launch] of Object.entries(BROWSERS)) {
  describe(name, { timeout: 600_000 }, () => {
    const fronts = {};
    let project, browser, page;

    before(async () => {
      project = new Project("One", messages);
      fronts["from disk"] = project.run("browse").url;
      fronts.served = await project.serve();
      browser = await launch(project.home);
      page = await browser.newPage();
      await page.setViewport({ width: 360, height: 640 });
    });

    after(async () => {
      await browser?.close();
      project.remove();
    });

    const follow = (action) => Promise.all([page.waitForNavigation(), action()]);
    const shown = async () => (await page.waitForFunction(target)).jsonValue();

    async function assertInert() {
      const report = await page.evaluate(inspect);
      assert.notEqual(report.title, "RAN");
      assert.deepEqual([report.active, report.styled, report.overflows], [0, true, false]);
      assert.ok(!report.attributes.some((name) => name.startsWith("on") || name === "style"));
      assert.deepEqual(trap.requests, []);
      return report;
    }

    for (const way of ["from disk", "served"]) {
      test(`${way}, text stays text, nothing is fetched, and links resolve`, async () => {
        const top = new URL(".", fronts[way]).href;
        const [pages, reports] = [new Set([fronts[way]]), []];
        for (const address of pages) {
          await page.goto(address);
          const report = await assertInert();
          reports.push(report);
          for (const link of report.links.filter((link) => !link.startsWith(trap.url))) {
            const url = new URL(link);
            assert.ok(link.startsWith(top), link);
            if (url.hash) assert.ok(report.anchors.includes(url.hash), link);
            else if (link.endsWith(".html")) pages.add(link);
            else if (url.protocol === "file:") readFileSync(url);
            else assert.equal((await fetch(url)).status, 200);
          }
        }
        assert.equal(pages.size, 3);
        assert.ok(reports.some((report) => report.text.includes(SCRIPT)));
        assert.deepEqual(
          reports.flatMap((report) => report.images),
          [1],
        );
      });

      test(`${way}, a hit of the command opens its folded result`, async () => {
        const [hit] = project.run("search", "walrus overflowed").hits;
        const { url } = project.run("browse", `${hit.path}:${hit.line}`);
        await page.goto(new URL(url.slice(url.indexOf("pages/")), fronts[way]).href);
        assert.match(await shown(), /the walrus overflowed/);
      });

      test(`${way}, a message's link works in a teammate's copy`, async (t) => {
        const theirs = new Project("Other", messages);
        t.after(() => theirs.remove());
        await page.goto(fronts[way]);
        await follow(() => page.click(".squares a"));
        await page.$eval(".reply .permalink", (link) => link.click());
        const url = await page.evaluate(() => location.href);
        const front = way === "served" ? await theirs.serve() : theirs.run("browse").url;
        await page.goto(new URL(url.slice(url.indexOf("pages/")), front).href);
        assert.match(await shown(), /onmouseover/);
      });
    }

    test("the page searches, and a hit leads to its message", async () => {
      await page.goto(fronts.served);
      await page.type("[name=q]", "why did the walrus overflow?");
      await follow(() => page.keyboard.press("Enter"));
      const marked = await page.$$eval("mark", (marks) => marks.map((mark) => mark.textContent));
      assert.deepEqual(marked, ["walrus", "overflowed"]);
      await follow(() => page.click("a.title"));
      assert.match(await shown(), /the walrus overflowed/);

      await page.type("[name=q]", `">${SCRIPT}`);
      await follow(() => page.keyboard.press("Enter"));
      assert.ok((await assertInert()).text.includes(SCRIPT));
      assert.equal(await page.$eval("[name=q]", (box) => box.value), `">${SCRIPT}`);
    });

    test("on a phone, chapters can be tapped and a long path keeps its file's name", async () => {
      await page.goto(fronts["from disk"]);
      const { width, height } = await (await page.$(".squares a")).boundingBox();
      assert.ok(width >= 36 && height >= 36);
      await follow(() => page.click(".squares a"));
      const isWhole = await page.$$eval(".path > :last-child", (names) => {
        const name = names.find((name) => name.textContent === "/retry_schedule.rs");
        const right = (element) => Math.round(element.getBoundingClientRect().right);
        return right(name) <= right(name.parentElement) && name.clientWidth > 100;
      });
      assert.ok(isWhole);
    });

    test("a whole result reads rightly from any server", async () => {
      const server = await plainServer(dirname(project.run("browse").path));
      for (const front of [`${server.url}/index.html`, ...Object.values(fronts)]) {
        await page.goto(front);
        await follow(() => page.click(".squares a"));
        await page.goto(await page.$eval("a[href$='.txt']", (link) => link.href));
        assert.match(await page.evaluate(() => document.body.textContent), /^Grüße 数据/);
      }
    });

    test("markup that slipped through would be held by the policy, and only by that", async () => {
      const witness = await plainServer();
      const front = readFileSync(project.run("browse").path, "utf8");
      const guarded = front.replace("</body>", `${SCRIPT}<img src=${witness.url}/a></body>`);
      for (const markup of [guarded, guarded.replace("Content-Security-Policy", "x")]) {
        const file = join(project.home, `${markup.length}.html`);
        writeFileSync(file, markup);
        await page.goto(pathToFileURL(file).href);
        const escaped = [(await page.title()) === "RAN", witness.requests.length > 0];
        assert.deepEqual(escaped, [markup !== guarded, markup !== guarded]);
      }
    });
  });
}
