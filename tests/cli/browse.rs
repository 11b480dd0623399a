//! The site: what it shows, where it may be written, and whom its server answers. tests/browser has
//! it in real browsers.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::logs::{Host, Log, filler};
use crate::support::{PROGRAM, Sandbox};

/// A PNG of one pixel.
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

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
        "<img src=\"chapter-",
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
fn forgetting_the_only_session_leaves_it_in_no_site() {
    let sandbox = Sandbox::new();
    wait_for_a_chapter(&sandbox, "The launch is on Tuesday");
    let (cached, elsewhere) = (sandbox.ok(&["browse"]), sandbox.ok(&["browse", "-o", "../site"]));
    assert!(whole_site(cached.trim()).contains("Tuesday"));
    sandbox.ok(&["forget", "--yes", "w"]);
    sandbox.ok(&["browse", "-o", "../site"]);
    assert!(
        !Path::new(cached.trim()).exists() && !whole_site(elsewhere.trim()).contains("Tuesday")
    );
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

#[test]
fn refusals_deletions_and_failed_commands_are_shown_as_what_they_are() {
    let sandbox = Sandbox::new();
    let refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected \
        (eg. if it was a file edit, the new_string was NOT written to the file). To tell you how \
        to proceed, the user said:\nKeep the old name";
    let refusing = Log::new(Host::ClaudeCode, "refusing")
        .prompt("Rename it")
        .call("Edit", json!({"file_path": "a.rs", "old_string": "old", "new_string": "new"}))
        .result(refusal, true)
        .reply("Kept.");
    sandbox.archive("refusing.jsonl", refusing);
    let patch = "*** Begin Patch\n*** Delete File: src/old.rs\n*** End Patch";
    let record = json!({"chunk_id": "1", "exit_code": 2, "output": "no rule\nfor target"});
    let failing = Log::new(Host::Codex, "failing")
        .prompt("Clean up")
        .call("apply_patch", json!({"input": patch}))
        .result("Done", false)
        .call("exec", json!("text(await tools.exec_command({cmd: 'make'}))"))
        .result(&format!("Script completed\nWall time 0.1 seconds\nOutput:\n{record}"), false)
        .reply("It fails.");
    sandbox.archive("failing.jsonl", failing);

    let site = whole_site(sandbox.ok(&["browse"]).trim());
    for markup in [
        r#"</h2><p class="typed">Keep the old name</p>"#,
        r#"<span class="tag refused">"#,
        r#"/old.rs</span></code><span class="tag deleted">"#,
        r#"<span class="tag failed">"#,
        "<pre>\nno rule\nfor target</pre><p class=\"note\">Exit code 2.",
    ] {
        assert_eq!(site.matches(markup).count(), 1, "{markup}");
    }
}

#[test]
fn a_childs_chapter_names_its_parent_and_a_spoilt_cache_is_replaced() {
    let sandbox = crate::log::family();
    let index = sandbox.ok(&["browse"]);
    fs::write(index.trim(), "spoilt").unwrap();
    let hit = &sandbox.json(&["search", "jitter"])["hits"][0];
    let url =
        sandbox.ok(&["browse", &format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"])]);
    let (page, anchor) = url.trim().rsplit('/').next().unwrap().split_once('#').unwrap();
    let page =
        fs::read_to_string(Path::new(index.trim()).with_file_name("pages").join(page)).unwrap();
    let (header, conversation) = page.split_once("</header>").unwrap();
    assert!(header.contains("continuation from ch. 2</span> of <a"), "{header}");
    assert!(message(conversation, anchor).contains("Add jitter"));
}

/// A turn that a hook has seen, and that is too short to be a chapter.
fn wait_for_a_chapter(sandbox: &Sandbox, prompt: &str) {
    let log = Log::in_directory(Host::ClaudeCode, "w", sandbox.project.to_str().unwrap());
    let path = sandbox.write("../w.jsonl", log.turn(prompt, "Oh.").to_string());
    let payload = json!({
        "hook_event_name": "Stop", "session_id": "w", "cwd": sandbox.project,
        "transcript_path": sandbox.project.join(path),
    });
    sandbox.run_with_input(&["hook", "claude-code"], &payload.to_string()).exits(0);
}

fn message<'a>(page: &'a str, anchor: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("id=\"{anchor}\"")).unwrap();
    rest.split("</section>").next().unwrap()
}

#[test]
fn turns_that_wait_have_a_page_until_a_chapter_takes_them() {
    let sandbox = Sandbox::new();
    wait_for_a_chapter(&sandbox, "The <b>okapi</b> escaped");
    let hit = &sandbox.json(&["search", "okapi"])["hits"][0];
    let place = format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"]);
    let url = sandbox.ok(&["browse", "--output", "../site", &place]);
    let (page, anchor) = url.trim().split_once("/site/").unwrap().1.split_once('#').unwrap();
    assert!(
        page.starts_with("pages/waiting-") && sandbox.read("../site/index.html").contains(page)
    );
    let page = format!("../site/{page}");
    assert!(message(&sandbox.read(&page), anchor).contains("The &lt;b&gt;okapi"));

    sandbox.ok(&["archive", "../w.jsonl"]);
    sandbox.ok(&["browse", "--output", "../site"]);
    assert!(!sandbox.project.join(page).exists());
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn the_server_answers_only_its_own_address_and_from_the_archive_as_it_now_is() {
    let sandbox = Sandbox::new();
    sandbox.archive("a.jsonl", Log::new(Host::Dsh, "a").turn("The launch is on Tuesday", "Noted."));
    let mut command = sandbox.command(PROGRAM);
    command.args(["browse", "--serve"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = Server(command.spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let [_, _, address, key, _] = url.split('/').collect::<Vec<_>>()[..] else { panic!("{url}") };
    assert!(address.starts_with("127.0.0.1:"));
    let ask = |request: &str, host: &str| {
        let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(format!("{request} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    };
    let get = |path: &str| ask(&format!("GET /{key}/{path}"), address);

    let _idle = TcpStream::connect(address).unwrap();
    assert!(get("pages/search.html?q=when+is+the+launch%3F").contains("Tuesday"));
    assert!(get("pages/search.html?q=").contains("the query is empty"));
    for (request, host) in [
        ("GET /index.html".to_owned(), address),
        (format!("GET /{}/index.html", &key[1..]), address),
        (format!("POST /{key}/index.html"), address),
        (format!("GET /{key}/index.html"), "elsewhere.example"),
    ] {
        assert!(ask(&request, host).starts_with("HTTP/1.1 403"), "{request} {host}");
    }
    assert!(get("pages/../../HEAD").starts_with("HTTP/1.1 404"));

    sandbox.archive("b.jsonl", Log::new(Host::Dsh, "b").turn("Feed the otter", "Fed."));
    sandbox.ok(&["forget", "--yes", "a"]);
    assert!(get("").contains("otter") && !get("").contains("Tuesday"));
    assert!(!get("pages/search.html?q=launch").contains("Tuesday"));

    wait_for_a_chapter(&sandbox, "The okapi escaped");
    let hits = get("pages/search.html?q=okapi");
    let link = hits.split(r#"class="title" href=""#).nth(1).unwrap().split('"').next().unwrap();
    let (page, anchor) = link.split_once('#').unwrap();
    assert!(message(&get(&format!("pages/{page}")), anchor).contains("The okapi escaped"));
}
