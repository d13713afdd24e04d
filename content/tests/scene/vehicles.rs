//! The keys of vehicles, and of characters that carry.

use tickwork_sim::PlayerId;
use tickwork_sim::math::vec3;
use tickwork_sim::scene::{CharacterDef, Handling, ModelId, VehicleDef, WheelDef};

use crate::{assert_says, definition, load, object};

const BODY: &str = "shape = { box = [2, 1, 4] }\nbody = { mass = 900 }\n";

#[test]
fn every_key_is_read() {
    let keys = "[object.vehicle]\nplayer = 2\nparked = true\nacceleration = 3\ntop_speed = 20\nreverse_speed = 4\nbraking = 8
max_steer = 30\ngrip = 0.9\ntravel = 0.3\nfrequency = 2\ndamping = 0.7\nanti_roll = 1\ntipping = 0.5
[[object.vehicle.wheels]]\nposition = [1, -0.5, 2]\nradius = 0.4\nwidth = 0.2\nsteer = true\ndrive = true\ngrip = 2
visible = false\nmodel = 'rock.obj'";
    let wheel = WheelDef::new(vec3(1.0, -0.5, 2.0), 0.4).width(0.2).steer(true).drive(true).grip(2.0);
    let engine = Handling::default().acceleration(3.0).top_speed(20.0).reverse_speed(4.0).braking(8.0);
    let tyres = engine.max_steer(30_f32.to_radians()).grip(0.9).tipping(0.5);
    let handling = tyres.travel(0.3).frequency(2.0).damping(0.7).anti_roll(1.0);
    let expected = VehicleDef::new([wheel.visible(false).model(ModelId(0))]).player(PlayerId(2));
    assert_eq!(*object(&format!("{BODY}{keys}")).vehicle.unwrap(), expected.parked(true).handling(handling));
    let handy = CharacterDef::default().hands(true).max_carry(9.0);
    assert_eq!(object("character = { hands = true, max_carry = 9 }").motion, handy.into());
}

#[test]
fn an_object_gives_its_prefabs_wheels_a_player() {
    let prefab = format!("[prefab.car]\n{BODY}vehicle.wheels = [{{ position = [0, 0, 0], radius = 1 }}]");
    let scene = definition(format!("{prefab}\n[[object]]\nprefab = 'car'\nvehicle = {{ player = 1 }}"));
    let vehicle = scene.objects[0].vehicle.as_ref().unwrap();
    assert_eq!((vehicle.player, vehicle.wheels.len()), (Some(PlayerId(1)), 1));
}

#[test]
fn an_error_says_what_is_missing_and_where() {
    let wheel = "vehicle = { wheels = [{ position = [0, 0, 0], radius = 1 }] }";
    assert_says(load(format!("[[object]]\n{wheel}")).unwrap_err(), &[":2:", "has no `body`"]);
    for (keys, parts) in [
        ("vehicle = { player = 0 }", [":4:", "needs wheels"]),
        ("vehicle = { wheels = [] }", [":4:", "needs wheels"]),
        ("vehicle = { wheels = [{ radius = 1 }] }", [":4:", "`position` is missing"]),
        ("vehicle = { wheels = [[1, 0, 1]] }", [":4:", "a wheel, as in"]),
        ("vehicle = { weels = [] }", [":4:13", "wheels"]),
        ("vehicle.wheels = [\n{ position = [0, 0, 0], radius = -1 }]", [":5:", "radius"]),
    ] {
        assert_says(load(format!("[[object]]\n{BODY}{keys}")).unwrap_err(), &parts);
    }
}
