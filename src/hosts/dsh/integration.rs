//! Living inside dsh, whose settings belong to profiles and never to a project.
//!
//! So the plugin gets two profiles of its own, which every project that opts in shares.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Dsh, child, find};
use crate::Environment;
use crate::error::Result;
use crate::hosts::files;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Conventions, Edit, InstallTarget, Integration, ToolResult, no_home,
};

const ROW: &str = include_str!("../../../hooks/dsh/cordis.patch.yml");
const PLUGIN: [(&str, &str); 2] = [
    ("package.json", include_str!("../../../hooks/dsh/plugin/package.json")),
    ("index.js", include_str!("../../../hooks/dsh/plugin/index.js")),
];

/// Each profile's name, and the bundle that makes it like the standard one.
const PROFILES: [(&str, &str); 2] =
    [("chapters", "@deepseek-ai/dsh-web-app"), ("chapters-headless", "@deepseek-ai/dsh-headless")];

/// Tools whose results the model needs whole: files to edit, instructions, and what was said.
const NEVER_STUBBED: [&str; 6] =
    ["read", "str_replace_editor", "skill", "exit_plan_mode", "ask_user_question", "subagent"];

impl Integration for Dsh {
    fn conventions(&self) -> Conventions {
        Conventions {
            asks: "dsh asks nothing. Start `dsh --profile chapters` for its web page, or `dsh --profile chapters-headless TASK`; your other profiles are as they were.",
            usage: "Hand over with /chapters-continue or /chapters-fork.",
            clears: false,
            ..Conventions::usual("dsh", find::home)
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let profiles = find::home(target.environment).ok_or_else(no_home)?.join("profiles");
        let plugin = profiles.join("chapters/plugin");
        let mut edits: Vec<_> = (PLUGIN.iter())
            .map(|&(name, text)| Edit::new(plugin.join(name), [Change::File(text.to_owned())]))
            .collect();
        edits.push(Edit::new(plugin.join("client.js"), [Change::Retired]));
        let row = (target.with_program(ROW)).replace(
            "\"./plugin/index.js\"",
            &json!(plugin.join("index.js").to_string_lossy()).to_string(),
        );
        for (name, bundle) in PROFILES {
            let profile = json!({"profile": {"bundles": ["@deepseek-ai/dsh-base", bundle]}});
            let manifest =
                json!({"name": format!("dsh-profile-{name}"), "private": true, "dsh": profile});
            let file = |file: &str, change| Edit::new(profiles.join(name).join(file), [change]);
            edits.extend([
                file("package.json", Change::Starter(format!("{manifest:#}\n"))),
                file("cordis.patch.yml", Change::Row(row.clone())),
                file("cordis.yml", Change::Byproduct),
            ]);
        }

        // The last project to leave takes the profiles with it.
        let root = target.root.to_string_lossy();
        let claims = plugin.join("projects");
        let claim = claims.join(&crate::text::hex(&Sha256::digest(root.as_bytes()))[..16]);
        let shared = files::children(&claims).iter().any(|other| *other != claim);
        edits.iter_mut().for_each(|edit| edit.shared = shared);
        edits.push(Edit::new(claim, [Change::Starter(format!("{root}\n"))]));
        Ok(edits)
    }

    fn tool_result(&self, tool: &str, payload: &Value) -> Result<Option<ToolResult>> {
        let text = ToolResult::text_of(&payload["tool_response"]);
        let spared = NEVER_STUBBED.iter().any(|name| tool.starts_with(name));
        let Some(text) = text.filter(|_| !spared) else { return Ok(None) };

        // The shell tool has already cut each long stream down to its tail.
        let (mut whole, mut rest) = (Vec::new(), text.as_str());
        for stream in payload["streams"].as_array().into_iter().flatten() {
            let [tail, spill] = ["text", "spillPath"].map(|key| stream[key].as_str().unwrap_or(""));
            let cut = format!("{tail}\n[output truncated; full output: {spill}]");
            if let Some((before, after)) = rest.split_once(&cut) {
                whole.extend(before.bytes().chain(ToolResult::whole(Some(spill), tail)?));
                rest = after;
            }
        }
        whole.extend(rest.bytes());

        // Only this line says that a command failed.
        let status = ToolResult::status_line(&text, "[exit code: ");
        let stubbed = move |stub: String| json!([{"type": "text", "text": stub + &status}]);
        Ok(Some(ToolResult::new(whole, stubbed)))
    }

    fn child(&self, environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let id = child::write(environment, spec)?;
        let profiles = find::home(environment).ok_or_else(no_home)?.join("profiles");
        let ours = PROFILES.map(|(name, _)| name);
        let installed = ours.iter().all(|name| profiles.join(name).join("package.json").exists());
        let [web, headless] = if installed { ours } else { ["web", "headless"] };
        Ok(Child {
            command: format!("dsh --profile {web}"),
            headless: format!("dsh --profile {headless} --session-id {id} 'Go on.'"),
            id: Some(id),
            launch: Vec::new(),
            warnings: Vec::new(),
        })
    }
}
