//! The rules: walk into coins to collect them.

use tickwork::prelude::*;

/// What a character has collected.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Purse {
    /// One for each pickup.
    pub coins: u32,
}

/// The game.
pub struct Coins;

impl Game for Coins {
    fn register(&self, rules: &mut Rules) {
        rules.name("starter-game");
        // Raise this when the same inputs give another outcome, and record the replays again.
        rules.version(1);
        rules.component::<Purse>("purse"); // saved, hashed, diffed, and settable in scene files
        rules.after_physics(collect);
        rules.hud(show_coins);
    }
}

fn collect(world: &mut World) -> Result {
    world.each_event(|world, event| {
        if let (EventKind::Pickup, Some(taker)) = (event.kind, event.other)
            && let Ok(purse) = world.get_mut::<Purse>(taker)
        {
            purse.coins += 1;
        }
        Ok(())
    })
}

fn show_coins(world: &World, hud: &mut Vec<HudItem>) {
    if let Ok(purse) = world.find("hero").and_then(|hero| world.get::<Purse>(hero)) {
        hud.push(HudItem::new(Anchor::TopLeft, format!("Coins: {}", purse.coins)));
    }
}
