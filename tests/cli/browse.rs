//! The static site: what it shows, where it may be written, and how a real browser treats it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::logs::{Host, Log, filler};
use crate::support::{Run, Sandbox};

/// A PNG of one pixel.
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// Every address in it is the test's own server.
fn hostile(server: &str) -> String {
    format!(
        "\"'></title></pre></code><script>document.title='RAN'</script><img src={server}/a onerror=alert(1)>\n\n\
         <iframe src={server}/b></iframe><link rel=stylesheet href={server}/c><meta http-equiv=refresh content='0;{server}/d'>\n\n\
         [run](javascript:alert(1)) [data](data:text/html,x) [out](../../HEAD) <javascript:alert(2)> ![far]({server}/e.png \"a\\\" onclick=\\\"x\")\n\n\
         | a |\n|:-:|\n| <b onmouseover=x>b |\n\n```\"><script>\ncode\n```\n"
    )
}

/// A family in which a session has `text` in every place that a log can put it.
fn archive_of(text: &str) -> Sandbox {
    let sandbox = crate::log::family();
    let image = |media_type, data| json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}});
    let svg = "PHN2ZyBvbmxvYWQ9ImFsZXJ0KDEpIi8+";
    let prompt = json!([{"type": "text", "text": text}, image("image/png", PIXEL), image("image/svg+xml", svg)]);
    let log = Log::new(Host::ClaudeCode, "<i>\"../id")
        .record("user", json!({"role": "user", "content": prompt}))
        .call(text, json!({text: text}))
        .result(&(text.to_owned() + &filler("long", 20_000)), false)
        .call("Edit", json!({"file_path": text, "old_string": "kept\nold\n", "new_string": format!("kept\nnew\n{text}")}))
        .result(text, false)
        .call("ExitPlanMode", json!({"plan": format!("# Add jitter\n\n{text}")}))
        .result("User has approved your plan. You can now start coding.", false)
        .reply(text);
    sandbox.archive("hostile.jsonl", log);
    sandbox
}

fn pages(index: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(Path::new(index).with_file_name("pages"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().unwrap() == "html").chain([index.into()]).collect()
}

fn whole_site(index: &str) -> String {
    pages(index).iter().map(|page| fs::read_to_string(page).unwrap()).collect()
}

#[test]
fn the_site_shows_conversations_edits_images_and_plans() {
    let sandbox = archive_of("Use **jitter** <b>here</b>");
    let site = whole_site(sandbox.ok(&["browse"]).trim());
    for markup in [
        "Use <strong>jitter</strong> &lt;b&gt;here&lt;/b&gt;",
        "Use **jitter** &lt;b&gt;here&lt;/b&gt;",
        "<span>kept</span><del>old</del><ins>new</ins>",
        "plan approved</span> Add jitter",
        "<img src=\"file-",
        "diverged from ch. 2",
        "Open all 8",
    ] {
        assert!(site.contains(markup), "{markup}");
    }
    assert!(!site.contains("<b>here"));
}

#[test]
fn forgetting_a_session_removes_the_site_and_a_new_one_lacks_it() {
    let sandbox = archive_of("The launch is on Tuesday");
    let (index, elsewhere) =
        (sandbox.ok(&["browse"]), sandbox.ok(&["browse", "--output", "../site"]));
    assert!(whole_site(elsewhere.trim()).contains("Tuesday"));
    sandbox.ok(&["forget", "--yes", "<i>"]);
    sandbox.ok(&["forget", "--yes", "root"]);
    assert!(!Path::new(index.trim()).exists());
    sandbox.ok(&["browse", "--output", "../site"]);
    let site = whole_site(elsewhere.trim());
    assert!(!site.contains("Tuesday") && site.contains("removed on request"));
}

#[test]
fn files_that_are_not_ours_are_never_touched() {
    let sandbox = Sandbox::new();
    sandbox.run(&["browse"]).exits(1).says("nothing to browse");
    sandbox.archive("a.jsonl", Log::new(Host::Dsh, "a").turn("Fix the retry loop", "Done."));
    sandbox.write("theirs/index.html", "mine");
    sandbox.run(&["browse", "--output", "theirs"]).exits(2).says("did not write");
    assert_eq!(sandbox.read("theirs/index.html"), "mine");

    sandbox.ok(&["browse", "--output", "ours"]);
    let added = ["ours/CNAME", "ours/pages/notes.html"].map(|path| sandbox.write(path, "mine"));
    sandbox.ok(&["browse", "--output", "ours"]);
    assert_eq!(added.map(|path| sandbox.read(path)), ["mine"; 2]);
}

/// Runs in a page of the test's own, which holds every page of the site in a frame.
const INSPECTOR: &str = r#"onload = () => {
    const report = [...document.querySelectorAll('iframe')].map(({ contentDocument: page }) => {
        const all = (selector) => [...page.querySelectorAll(selector)];
        all('details').forEach((fold) => { fold.open = true; });
        return {
            title: page.title,
            text: page.body.innerText,
            tags: all('body *').map((element) => element.localName),
            attributes: all('*').flatMap((element) => element.getAttributeNames()),
            links: all('a').map((link) => link.href),
            images: all('img').map((image) => image.naturalWidth),
            styled: page.defaultView.getComputedStyle(page.body).marginTop === '0px',
            overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
        };
    });
    document.body.textContent = 'REPORT' + encodeURIComponent(JSON.stringify(report)) + ' ';
};"#;

fn in_chromium(sandbox: &Sandbox, pages: &[PathBuf]) -> Vec<Value> {
    let frames: String = pages
        .iter()
        .map(|page| format!("<iframe width=360 src='file://{}'></iframe>", page.display()))
        .collect();
    let harness =
        sandbox.write("harness.html", format!("<body>{frames}<script>{INSPECTOR}</script>"));
    let is_root = Run::of(sandbox.command("id").arg("-u"), "").stdout.trim() == "0";
    let mut chromium = sandbox.command(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
        .args(["--allow-file-access-from-files", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", sandbox.root.join("profile").display()))
        .arg(sandbox.project.join(harness));
    let dump = Run::of(&mut chromium, "").exits(0).stdout;
    let encoded = dump.split_once("<body>REPORT").expect(&dump).1.split(' ').next().unwrap();
    let mut pieces = encoded.split('%');
    let mut report = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        report.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        report.extend(piece[2..].bytes());
    }
    serde_json::from_slice(&report).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_text_stays_text_nothing_is_fetched_and_links_resolve() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    std::thread::spawn(move || {
        listener.incoming().for_each(|_call| _ = counter.fetch_add(1, SeqCst))
    });

    let sandbox = archive_of(&hostile(&server));
    let index = sandbox.ok(&["browse"]);
    let reports = in_chromium(&sandbox, &pages(index.trim()));
    let all = |key| reports.iter().flat_map(move |page| page[key].as_array().unwrap());
    assert_eq!(calls.load(SeqCst), 0);
    for page in &reports {
        assert!(
            page["title"] != "RAN" && page["styled"] == true && page["overflows"] == false,
            "{page}"
        );
    }
    assert!(reports.iter().any(|page| {
        page["text"].as_str().unwrap().contains("<script>document.title='RAN'</script>")
    }));
    for tag in all("tags") {
        assert!(!["script", "iframe", "link", "meta"].contains(&tag.as_str().unwrap()), "{tag}");
    }
    for attribute in all("attributes").map(|name| name.as_str().unwrap()) {
        assert!(!attribute.starts_with("on") && attribute != "style", "{attribute}");
    }
    assert_eq!(all("images").collect::<Vec<_>>(), [1]);
    let site = Path::new(index.trim()).parent().unwrap();
    for link in
        all("links").map(|link| link.as_str().unwrap()).filter(|link| !link.starts_with(&server))
    {
        let file = Path::new(link.strip_prefix("file://").expect(link));
        assert!(file.starts_with(site) && file.is_file(), "{link}");
    }

    // Were markup to slip through, the policy would hold it. Without the policy, this test would notice.
    let slipped = format!("<script>document.title='RAN'</script><img src={server}/a></body>");
    let guarded = sandbox.read(index.trim()).replace("</body>", &slipped);
    for (page, is_held) in
        [(guarded.clone(), true), (guarded.replace("Content-Security-Policy", "x"), false)]
    {
        let path = sandbox.project.join(sandbox.write("slipped.html", page));
        let title = in_chromium(&sandbox, &[path])[0]["title"].clone();
        assert_eq!((title != "RAN", calls.load(SeqCst) == 0), (is_held, is_held));
    }
}
