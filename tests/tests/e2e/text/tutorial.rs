//! The tutorial's program and its tests, taken from the page by the build script.

include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));

#[test]
fn the_program_gives_the_output_on_the_page() -> cp_core::Result<()> {
    main()?;
    let (model, _) = rota();
    let first = model.solutions()?.next().unwrap()?;
    let output = format!("```text\n{} rotas\nthe first is {first}\n```", model.count()?);
    assert!(include_str!("../../../../docs/tutorial.md").replace('\r', "").contains(&output));
    Ok(())
}

#[test]
fn the_last_program_is_the_example() {
    let example = include_str!("../../../../crates/cli/examples/superqueens.rs");
    let (_, code) = example.split_once("use ").unwrap();
    assert!(include_str!("../../../../docs/tutorial.md").contains(code));
}
