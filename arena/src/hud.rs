//! What is shown over the picture.

use std::cmp::Reverse;

use tickwork::prelude::*;

use crate::cores::Taken;
use crate::fighters::{FULL_HEALTH, Fighter};
use crate::hands::Use;
use crate::rounds::{Contestant, Match, Phase, Seat};
use crate::weapons::{Armoury, Weapon};

const GOLD: [f32; 4] = [1.0, 0.75, 0.2, 1.0];
const RED: [f32; 4] = [1.0, 0.15, 0.1, 1.0];
const GREEN: [f32; 4] = [0.25, 0.9, 0.3, 1.0];
const CYAN: [f32; 4] = [0.2, 0.85, 1.0, 1.0];

pub(crate) fn show(world: &World, hud: &mut Vec<HudItem>) {
    let Ok(game) = world.resource::<Match>() else { return };
    let seconds = |ticks: u64| ticks.div_ceil(world.ticks(1.0));
    let left = seconds(game.ticks_left);
    let mut ranking: Vec<&Seat> = game.seats.iter().collect();
    ranking.sort_by_key(|seat| (Reverse(seat.score()), seat.deaths));
    let row = |seat: &&Seat| {
        format!(
            "{}: {} ({} kills, {} cores, {} deaths)",
            seat.who,
            seat.score(),
            seat.kills,
            seat.deliveries,
            seat.deaths
        )
    };
    let table = |rows: usize| ranking.iter().take(rows).map(row).collect::<Vec<_>>().join("\n");
    match game.phase {
        Phase::WarmUp => {
            hud.push(HudItem::new(Anchor::Top, format!("Warm-up: the match starts in {left}")).color(GOLD))
        }
        Phase::Playing => {
            hud.push(HudItem::new(Anchor::Top, format!("{}:{:02}", left / 60, left % 60)));
            hud.push(HudItem::new(Anchor::TopRight, table(3)));
        }
        Phase::Scoreboard => {
            hud.extend(
                ranking
                    .first()
                    .map(|best| HudItem::new(Anchor::Center, format!("{} wins", best.who)).color(GOLD)),
            );
            hud.push(HudItem::new(Anchor::Center, table(ranking.len())));
            return;
        }
    }
    for core in world.objects_with::<Taken>().filter(|&core| world.holder(core).is_some()) {
        let news = world.with(core, |it: &Taken| format!("{} is taking the core to the keep", it.by));
        hud.extend(news.ok().map(|news| HudItem::new(Anchor::Top, news).color(CYAN)));
    }
    for seat in &game.seats {
        let Contestant::Player(player) = seat.who else { continue };
        let item = |anchor, text: String| HudItem::new(anchor, text).player(player);
        hud.push(item(Anchor::TopRight, row(&seat)).color(GOLD));
        let alive =
            seat.fighter.and_then(|id| world.get::<Fighter>(id).ok().zip(world.get::<Armoury>(id).ok()));
        let Some((Fighter { health, .. }, armoury)) = alive else {
            hud.push(item(Anchor::Center, format!("Back in {}", seconds(seat.respawn))).color(RED));
            continue;
        };
        let usable = seat.fighter.and_then(|id| Use::of(world, id));
        hud.extend(usable.map(|it| item(Anchor::Bottom, it.hint().to_owned())));
        let shade = |weapon| if armoury.in_hand() == weapon { GOLD } else { [1.0, 1.0, 1.0, 0.6] };
        hud.extend([
            item(Anchor::Center, "+".to_owned()),
            item(Anchor::BottomLeft, format!("Health {health}"))
                .bar(health as f32 / FULL_HEALTH as f32)
                .color(if health > 30 { GREEN } else { RED }),
            item(Anchor::BottomRight, format!("Machine gun: {}", armoury.bullets))
                .color(shade(Weapon::MachineGun)),
            item(Anchor::BottomRight, format!("Grenades: {}", armoury.grenades))
                .color(shade(Weapon::Launcher)),
        ]);
    }
}
