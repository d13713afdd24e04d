//! A long list of objects is parsed a piece at a time, and must read as a short one does.

use tickwork_content::{Error, Found, Resources, Scene};

/// Enough for several pieces.
const COUNT: usize = 9000;

fn load(text: &str) -> Result<Scene, Error> {
    Scene::load(&Found::in_memory("long.toml", text.as_bytes().to_vec()), &Resources::new())
}

/// Both ways of writing the list, with brackets and headers inside strings, comments and lists. Each object of the first
/// takes nine lines, and of the second one.
fn spellings() -> [String; 2] {
    let table = |at: usize| {
        let middle = if at == COUNT / 2 { "[world]\nseed = 7" } else { "# [[object]]\n" };
        format!(
            "[[object]] # ]\nname = 'n{at}'\nkind = '''\n[[object]]'''\nposition = [{at}, 0, 0]\n[object.shape]\nbox = [1, 2, 3]\n{middle}\n"
        )
    };
    let item = |at: usize| {
        format!(
            "{{ name = 'n{at}', kind = '[[object]]', position = [{at}, 0, 0], shape.box = [1, 2, 3] }}, # ,]\n"
        )
    };
    let items: String = (0..COUNT).map(item).collect();
    [(0..COUNT).map(table).collect(), format!("object = [{items}]\n[world]\nseed = 7")]
}

#[test]
fn its_objects_come_whole_and_in_order() {
    let [tables, inline] = spellings().map(|text| load(&text).unwrap().content().scene().clone());
    assert!(tables.objects.iter().map(|def| def.transform.position.x as usize).eq(0..COUNT));
    assert!(tables == inline && tables.settings.seed == 7);
}

#[test]
fn a_fault_anywhere_in_it_has_its_line() {
    for (text, lines, first) in
        spellings().into_iter().zip([(9, 5), (1, 1)]).map(|(text, (a, b))| (text, a, b))
    {
        // One for the parser, one for the reader, and one for the baker.
        for (at, bad) in [(3001, "1 2"), (6002, "true"), (5, "1e9"), (COUNT - 1, "1e9"), (COUNT - 2, "1 2")] {
            let error = load(&text.replace(&format!("[{at}, 0, 0]"), &format!("[{bad}, 0, 0]"))).unwrap_err();
            assert!(
                error.to_string().contains(&format!("long.toml:{}:", at * lines + first)),
                "{at}: {error}"
            );
        }
    }
}
