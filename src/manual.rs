//! Has `cargo test` compile the Rust code of the manual.

macro_rules! pages {
    ($($name:ident: $file:literal),* $(,)?) => {$(
        #[doc = include_str!(concat!("../", $file))]
        mod $name {}
    )*};
}

pages!(
    readme: "README.md",
    animation: "docs/animation.md",
    bodies: "docs/bodies.md",
    cameras_and_paths: "docs/cameras-and-paths.md",
    characters: "docs/characters.md",
    commands: "docs/commands.md",
    effects: "docs/effects.md",
    formats: "docs/formats.md",
    from_rapier: "docs/from-rapier.md",
    games: "docs/games.md",
    models: "docs/models.md",
    navigation: "docs/navigation.md",
    queries: "docs/queries.md",
    ragdolls: "docs/ragdolls.md",
    rendering: "docs/rendering.md",
    replay_testing: "docs/replay-testing.md",
    rollback: "docs/rollback.md",
    scenes: "docs/scenes.md",
    server: "docs/server.md",
    sounds: "docs/sounds.md",
    tutorial: "docs/tutorial.md",
    vehicles: "docs/vehicles.md",
    viewer: "docs/viewer.md",
);
