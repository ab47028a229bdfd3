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
