//! The solver library and its configuration, which tell MiniZinc what to leave to tallyfd.

use super::Flattening;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

const CONFIGURATION: &str = "tallyfd.msc";
pub(super) const FOLDER: &str = "tallyfd-mznlib";

/// The first line of each library file as written, by which a later release knows its own.
const MARK: &str = "% Part of tallyfd's solver library. Installing again replaces it.\n";

/// Registers tallyfd as a solver in `folder`, and gives the path of its configuration.
/// `executable` is the path of `fzn-tallyfd`.
pub fn install(folder: &Path, executable: &str) -> io::Result<PathBuf> {
    write(folder, &Flattening::default().library, executable)
}

/// Writes the library and a configuration for it into `folder`, and gives the latter's path.
pub(super) fn write(
    folder: &Path,
    files: &BTreeMap<&str, &str>,
    executable: &str,
) -> io::Result<PathBuf> {
    let library = folder.join(FOLDER);
    fs::create_dir_all(&library)?;
    remove_outdated(&library, |path| files.keys().any(|name| path.ends_with(name)))?;
    for (name, text) in files {
        fs::write(library.join(name), format!("{MARK}{text}"))?;
    }
    let configuration = json!({
        "id": "org.tallyfd.tallyfd",
        "name": "tallyfd",
        "description": "A finite-domain solver that counts solutions exactly",
        "version": env!("CARGO_PKG_VERSION"),
        "executable": executable,
        "mznlib": FOLDER,
        "tags": ["cp", "int"],
        "stdFlags": ["-a", "-n", "-i", "-f", "-p", "-r", "-s", "-t", "-v"],
        "supportsMzn": false,
        "supportsFzn": true,
        "needsSolns2Out": true,
    });
    let path = folder.join(CONFIGURATION);
    fs::write(&path, format!("{configuration:#}\n"))?;
    Ok(path)
}

/// A file that only another release has would make MiniZinc emit what this one cannot read.
fn remove_outdated(library: &Path, is_current: impl Fn(&Path) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(library)? {
        let path = entry?.path();
        if !is_current(&path) && fs::read(&path).is_ok_and(|text| text.starts_with(MARK.as_bytes()))
        {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writing_again_drops_outdated_files_and_keeps_the_users() {
        let folder = tempfile::tempdir().unwrap();
        install(folder.path(), "fzn-tallyfd").unwrap();
        let [old, own] =
            ["fzn_old.mzn", "fzn_own.mzn"].map(|name| folder.path().join(FOLDER).join(name));
        fs::write(&old, format!("{MARK}predicate fzn_old();")).unwrap();
        fs::write(&own, "predicate fzn_own();").unwrap();
        install(folder.path(), "fzn-tallyfd").unwrap();
        assert_eq!((old.exists(), own.exists()), (false, true));
    }

    #[test]
    fn an_awkward_path_stays_one_json_string() {
        let (folder, executable) = (tempfile::tempdir().unwrap(), r#"/a "b"\c/é", "id": "x"#);
        let text = fs::read(install(folder.path(), executable).unwrap()).unwrap();
        let configuration: serde_json::Value = serde_json::from_slice(&text).unwrap();
        assert_eq!(configuration["executable"], executable);
    }
}
