//! The sim's named values: to and from Python, and by path.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use tickwork::World;
use tickwork::value::Value;

use crate::errors::{bad_input, unknown};

/// How deep a command may nest. A list that holds itself would otherwise overflow the stack.
const DEEPEST: usize = 64;

/// Structs are dicts, vectors are tuples, objects are their labels, and a variant is its name or `{name: value}`.
pub fn to_python<'py>(py: Python<'py>, value: &Value, world: &World) -> PyResult<Bound<'py, PyAny>> {
    let inner = |value| to_python(py, value, world);
    match value {
        Value::Unit | Value::Option(None) => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(number) => number.into_bound_py_any(py),
        Value::Uint(number) => number.into_bound_py_any(py),
        Value::F32(number) => number.into_bound_py_any(py),
        Value::F64(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Id(id) => world.label(*id).into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::Option(Some(value)) => inner(value),
        Value::List(items) => {
            Ok(PyList::new(py, items.iter().map(inner).collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        Value::Struct { name, fields } if ["Vec2", "Vec3", "Vec3A", "Vec4", "Quat"].contains(&&**name) => {
            let axes = fields.iter().map(|field| inner(&field.1));
            Ok(PyTuple::new(py, axes.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        Value::Struct { fields, .. } => {
            let dict = PyDict::new(py);
            fields.iter().try_for_each(|(name, value)| dict.set_item(&**name, inner(value)?))?;
            Ok(dict.into_any())
        }
        Value::Map(entries) => {
            let dict = PyDict::new(py);
            for (key, value) in entries {
                let plain = inner(key)?;
                let key = if plain.hash().is_ok() { plain } else { key.to_string().into_bound_py_any(py)? };
                dict.set_item(key, inner(value)?)?;
            }
            Ok(dict.into_any())
        }
        Value::Variant { name, value } if **value == Value::Unit => (&**name).into_bound_py_any(py),
        Value::Variant { name, value } => {
            let dict = PyDict::new(py);
            dict.set_item(&**name, inner(value)?)?;
            Ok(dict.into_any())
        }
        other => other.to_string().into_bound_py_any(py),
    }
}

/// What the same literal would be in an input script.
pub fn from_python(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > DEEPEST {
        return Err(bad_input(format_args!("a command's value may nest only {DEEPEST} deep")));
    }
    let inner = |object: Bound<'_, PyAny>| from_python(&object, depth + 1);
    Ok(if object.is_none() {
        Value::Option(None)
    } else if object.is_instance_of::<PyBool>() {
        Value::Bool(object.extract()?)
    } else if object.is_instance_of::<PyInt>() {
        let whole = object.extract().map(Value::Int).or_else(|_| object.extract().map(Value::Uint));
        whole.map_err(|_| bad_input(format_args!("{object} does not fit in 64 bits")))?
    } else if object.is_instance_of::<PyFloat>() {
        Value::F64(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::Text(object.extract()?)
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let entries = dict.copy()?.iter().map(|(key, value)| Ok((inner(key)?, inner(value)?)));
        Value::Map(entries.collect::<PyResult<_>>()?)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        Value::List(object.try_iter()?.map(|item| inner(item?)).collect::<PyResult<_>>()?)
    } else if object.hasattr("tolist")? {
        inner(object.call_method0("tolist")?)?
    } else {
        return Err(bad_input(format_args!("a command cannot hold a {}", object.get_type().name()?)));
    })
}

/// [`Value::get`], but a path that no value of this type could have is an error.
pub fn part<'v>(mut value: &'v Value, path: &str, owner: &str) -> PyResult<Option<&'v Value>> {
    for step in path.split('.').filter(|step| !step.is_empty()) {
        while let Value::Option(Some(inner)) = value {
            value = inner;
        }
        let what = || format!("field of {owner}");
        value = match (value.get(step), value) {
            (Some(child), _) => child,
            (None, Value::Option(_) | Value::Variant { .. } | Value::Map(_)) => return Ok(None),
            (None, Value::List(_)) if step.parse::<usize>().is_ok() => return Ok(None),
            (None, Value::Struct { fields, .. }) => {
                return Err(unknown(&what(), step, fields.iter().map(|field| &*field.0)));
            }
            (None, _) => return Err(unknown(&what(), step, [])),
        };
    }
    while let Value::Option(inner) = value {
        let Some(inner) = inner else { return Ok(None) };
        value = inner;
    }
    Ok(Some(value))
}
