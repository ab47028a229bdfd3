//! Makes the Rust blocks of the README and of every page of the manual into tests.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    println!("cargo::rerun-if-changed=../docs");
    // The packaged crate has no manual beside it. It builds, but its tests do not compile.
    if !root.join("docs").exists() {
        return Ok(());
    }
    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.is_file() && page.extension().is_some_and(|end| end == "md"));
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());

    // The tutorial's blocks are the pieces of one program, with tests of its own.
    let tutorial = root.join("docs/tutorial.md");
    pages.retain(|page| *page != tutorial);
    let text = fs::read_to_string(tutorial)?.replace("\r\n", "\n");
    let blocks = text.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
    fs::write(out.join("tutorial.rs"), blocks.collect::<Vec<_>>().join("\n"))?;

    let module = |page: &Path| {
        let stem = page.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("#[doc = include_str!({page:?})]\nmod {name}_md {{}}\n")
    };
    let modules: String = pages.iter().map(|page| module(page)).collect();
    fs::write(out.join("pages.rs"), modules)
}
