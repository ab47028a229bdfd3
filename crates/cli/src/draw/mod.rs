//! Pictures of solutions and of search trees.

use cp_core::Tree;
use cp_models::Picture;

pub(crate) fn text(picture: &Picture) -> String {
    format!("{picture:?}\n")
}

pub(crate) fn svg(pictures: &[Picture]) -> String {
    pictures.iter().map(text).collect()
}

pub(crate) fn tree_text(tree: &Tree) -> String {
    format!("{tree:#?}\n")
}

pub(crate) use {tree_text as tree_dot, tree_text as tree_svg};
