mod server;

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use self::server::Server;
use super::Ui;
use crate::error::{Error, Result, fail_if_any};
use crate::family::Member;
use crate::ops;
use crate::ops::browse::Served;
use crate::text::counted;

/// Write the archive as a site to read in a browser, and print its path
///
/// The site opens from disk, with no server and no network. With --serve it can also be searched.
/// Secrets stay redacted in it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  open \"$(git chapters browse)\"\n  git chapters browse --serve\n  \
    git chapters browse 8f3c5e0a:120"
)]
pub struct Browse {
    /// Print the address of this message instead, as `search` or `blame` cites it
    #[arg(value_name = "PATH[:LINE]")]
    place: Option<String>,

    /// Write to this folder, which `forget` will not clear. It must be new, empty, or an earlier
    /// site [default: in the store's cache]
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    output: Option<PathBuf>,

    /// Serve it, with search, at a secret address on this machine only, until interrupted
    #[arg(long, conflicts_with = "output")]
    serve: bool,

    /// The port to serve on [default: any free one]
    #[arg(long, requires = "serve")]
    port: Option<u16>,
}

impl Browse {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open_around(self.place.as_deref())?;
        let site = ops::browse::site(&cx, self.serve)?;
        // An earlier site is replaced all the same, since it may show what has been forgotten.
        let replaces = self.output.as_ref().is_some_and(|it| cx.locate(it).join("pages").is_dir());
        if site.tree.is_empty() && site.waiting.is_empty() && !replaces {
            return Err(Error::not_found("the archive is empty, so there is nothing to browse")
                .with_hint("`git chapters archive --all` fills it"));
        }
        let address = self.place.map(|it| ops::browse::address(&cx, &site, &it)).transpose()?;
        if self.serve {
            let server = Server::bind(self.port.unwrap_or(0))?;
            let url = server.url() + address.as_deref().unwrap_or("index.html");
            ui.console
                .say("Open this in a browser, and keep it to yourself. Ctrl-C stops the server.");
            ui.present(&json!({"url": url}), || format!("{url}\n"))?;
            ui.flush()?;
            server.run(Served::new(cx, site));
        }
        let (index, failures) = ops::browse::write(&cx, &site, self.output.as_deref())?;
        let url = folder_url(&index) + address.as_deref().unwrap_or("index.html");
        let path = index.display().to_string();
        let chapters = site.tree.iter().flat_map(Member::numbered).count();
        if failures.is_empty() {
            let chapters = counted(chapters, "chapter");
            ui.console.say(&format!("Wrote a site of {chapters}. Open this in a browser:"));
        }
        let result = json!({"path": path, "chapters": chapters, "url": url});
        ui.present(&result, || format!("{}\n", if address.is_some() { &url } else { &path }))?;
        fail_if_any("chapter", "could not be read", &failures)
    }
}

/// The address of the folder that holds `file`.
fn folder_url(file: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');
    let folder = file.with_file_name("").display().to_string();
    let folder = folder.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}/", utf8_percent_encode(folder.trim_matches('/'), ESCAPED))
}
