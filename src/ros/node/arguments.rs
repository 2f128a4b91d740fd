//! The process's ROS arguments, as rcl parses them. r2r keeps its own parsed copy private.

use std::ffi::{CStr, CString, OsString, c_char};
use std::os::unix::ffi::OsStringExt;
use std::ptr::{null, null_mut};

use r2r::ParameterValue;
use r2r_rcl::{
    RCL_RET_OK, rcl_allocator_t, rcl_arguments_fini, rcl_arguments_get_count_unparsed_ros,
    rcl_arguments_get_param_overrides, rcl_arguments_t, rcl_get_zero_initialized_arguments,
    rcl_parse_arguments, rcl_ret_t, rcl_variant_t, rcl_yaml_node_struct_fini, rcutils_get_default_allocator,
    rcutils_get_error_string, rcutils_get_zero_initialized_string_map, rcutils_reset_error,
    rcutils_string_map_fini, rcutils_string_map_init, rcutils_string_map_t,
};

use crate::common::{Error, Result};

// r2r_rcl does not bind rcl/remap.h and rcl/expand_topic_name.h.
unsafe extern "C" {
    fn rcl_remap_node_name(
        local_arguments: *const rcl_arguments_t,
        global_arguments: *const rcl_arguments_t,
        node_name: *const c_char,
        allocator: rcl_allocator_t,
        output: *mut *mut c_char,
    ) -> rcl_ret_t;
    fn rcl_remap_node_namespace(
        local_arguments: *const rcl_arguments_t,
        global_arguments: *const rcl_arguments_t,
        node_name: *const c_char,
        allocator: rcl_allocator_t,
        output: *mut *mut c_char,
    ) -> rcl_ret_t;
    fn rcl_remap_topic_name(
        local_arguments: *const rcl_arguments_t,
        global_arguments: *const rcl_arguments_t,
        topic: *const c_char,
        node_name: *const c_char,
        node_namespace: *const c_char,
        allocator: rcl_allocator_t,
        output: *mut *mut c_char,
    ) -> rcl_ret_t;
    fn rcl_expand_topic_name(
        topic: *const c_char,
        node_name: *const c_char,
        node_namespace: *const c_char,
        substitutions: *const rcutils_string_map_t,
        allocator: rcl_allocator_t,
        output: *mut *mut c_char,
    ) -> rcl_ret_t;
}

pub struct NodeName {
    pub name: String,
    /// The namespace starts with a slash.
    pub namespace: String,
}

impl NodeName {
    pub fn qualify(&self) -> String {
        format!("{}/{}", self.namespace.trim_end_matches('/'), self.name)
    }
}

/// One parameter value from a parameter file or from `-p`.
pub struct ParameterOverride {
    /// The node name or wildcard pattern that the value is listed under.
    pub node_pattern: String,
    pub name: String,
    pub value: ParameterValue,
    /// For `-p`, the value as it was typed, before YAML converted text such as `007` to a number.
    pub typed_text: Option<String>,
}

pub struct RosArguments(rcl_arguments_t);

// SAFETY, for every call below: each structure is zero-initialised by rcl before use, each C string outlives
// the call that receives it, and rcl's results are copied before they are freed.
impl RosArguments {
    pub fn parse(raw_arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let raw_arguments =
            raw_arguments.into_iter().map(|argument| CString::new(argument.into_vec()).map_err(Error::input));
        let raw_arguments = raw_arguments.collect::<Result<Vec<_>>>()?;
        let pointers: Vec<*const c_char> = raw_arguments.iter().map(|argument| argument.as_ptr()).collect();
        unsafe {
            let (mut parsed, allocator) =
                (rcl_get_zero_initialized_arguments(), rcutils_get_default_allocator());
            let status =
                rcl_parse_arguments(pointers.len() as i32, pointers.as_ptr(), allocator, &mut parsed);
            check_status(status, "ROS 2 rejected the arguments")?;
            let arguments = Self(parsed);
            if rcl_arguments_get_count_unparsed_ros(&arguments.0) > 0 {
                return Err(Error::input(
                    "an argument after --ros-args is unknown. Set a parameter with `-p NAME:=VALUE`",
                ));
            }
            Ok(arguments)
        }
    }

    pub fn remap_node(&self, default_name: &str, default_namespace: &str) -> Result<NodeName> {
        let (name, context) = (to_c_string(default_name)?, "cannot remap the node");
        unsafe {
            let remapped_name = receive_string(context, |allocator, output| {
                rcl_remap_node_name(null(), &self.0, name.as_ptr(), allocator, output)
            })?;
            let remapped_name = remapped_name.unwrap_or_else(|| default_name.to_owned());
            // As in rcl_node_init, a namespace rule is matched against the remapped name.
            let name = to_c_string(&remapped_name)?;
            let namespace = receive_string(context, |allocator, output| {
                rcl_remap_node_namespace(null(), &self.0, name.as_ptr(), allocator, output)
            })?;
            Ok(NodeName {
                name: remapped_name,
                namespace: namespace.unwrap_or_else(|| default_namespace.to_owned()),
            })
        }
    }

    pub fn resolve_name(&self, topic: &str, node: &NodeName) -> Result<String> {
        let context = format!("`{topic}` is not a valid topic name");
        let (topic, name, namespace) =
            (to_c_string(topic)?, to_c_string(&node.name)?, to_c_string(&node.namespace)?);
        let (name, namespace) = (name.as_ptr(), namespace.as_ptr());
        unsafe {
            let expanded = receive_string(&context, |allocator, output| {
                let mut substitutions = rcutils_get_zero_initialized_string_map();
                rcutils_string_map_init(&mut substitutions, 0, allocator);
                let status =
                    rcl_expand_topic_name(topic.as_ptr(), name, namespace, &substitutions, allocator, output);
                rcutils_string_map_fini(&mut substitutions);
                status
            })?;
            let expanded = expanded.unwrap_or_default();
            let topic = to_c_string(&expanded)?;
            let remapped = receive_string(&context, |allocator, output| {
                rcl_remap_topic_name(null(), &self.0, topic.as_ptr(), name, namespace, allocator, output)
            })?;
            Ok(remapped.unwrap_or(expanded))
        }
    }

    fn get_overrides(&self, typed_text: Option<&str>) -> Result<Vec<ParameterOverride>> {
        let (mut table, mut overrides) = (null_mut(), Vec::new());
        unsafe {
            check_status(
                rcl_arguments_get_param_overrides(&self.0, &mut table),
                "cannot read the parameters",
            )?;
            let Some(nodes) = table.as_ref() else { return Ok(overrides) };
            for node_index in 0..nodes.num_nodes {
                let node = &*nodes.params.add(node_index);
                overrides.extend((0..node.num_params).map(|index| ParameterOverride {
                    node_pattern: copy_string(*nodes.node_names.add(node_index)),
                    name: copy_string(*node.parameter_names.add(index)),
                    value: copy_value(&*node.parameter_values.add(index)),
                    typed_text: typed_text.map(str::to_owned),
                }));
            }
            rcl_yaml_node_struct_fini(table);
        }
        Ok(overrides)
    }
}

impl Drop for RosArguments {
    fn drop(&mut self) {
        unsafe { rcl_arguments_fini(&mut self.0) };
    }
}

/// All parameter values, in command-line order. Each file and each `-p` is parsed alone: when rcl merges
/// them, an earlier value can override a later value that has another type or another node pattern.
pub fn read_overrides() -> Result<Vec<ParameterOverride>> {
    let mut overrides = Vec::new();
    for [flag, value] in select_options(&["-p", "--param", "--params-file"]) {
        let rule = value.to_string_lossy().into_owned();
        let typed_text = rule.split_once(":=").filter(|_| flag != "--params-file").map(|(_, text)| text);
        overrides.extend(RosArguments::parse(["--ros-args".into(), flag, value])?.get_overrides(typed_text)?);
    }
    Ok(overrides)
}

/// The arguments that give a child process this process's security enclave.
pub fn select_enclave_arguments() -> Vec<OsString> {
    select_options(&["-e", "--enclave"]).concat()
}

fn select_options(flags: &[&str]) -> Vec<[OsString; 2]> {
    let raw_arguments: Vec<OsString> =
        std::env::args_os().skip_while(|argument| argument != "--ros-args").collect();
    raw_arguments
        .windows(2)
        .filter(|pair| flags.iter().any(|flag| pair[0] == *flag))
        .map(|pair| [pair[0].clone(), pair[1].clone()])
        .collect()
}

fn to_c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(Error::input)
}

unsafe fn check_status(status: rcl_ret_t, context: &str) -> Result<()> {
    if status == RCL_RET_OK as rcl_ret_t {
        return Ok(());
    }
    unsafe {
        let cause = copy_string(rcutils_get_error_string().str_.as_ptr());
        rcutils_reset_error();
        Err(Error::Input(format!("{context}: {cause}")))
    }
}

/// Calls an rcl function that may allocate a string for its caller.
unsafe fn receive_string(
    context: &str,
    call: impl FnOnce(rcl_allocator_t, *mut *mut c_char) -> rcl_ret_t,
) -> Result<Option<String>> {
    unsafe {
        let (allocator, mut output) = (rcutils_get_default_allocator(), null_mut());
        check_status(call(allocator, &mut output), context)?;
        let text = (!output.is_null()).then(|| copy_string(output));
        allocator.deallocate.expect("the default allocator is complete")(output.cast(), allocator.state);
        Ok(text)
    }
}

pub(super) unsafe fn copy_string(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// An empty list is `NotSet`.
unsafe fn copy_value(variant: &rcl_variant_t) -> ParameterValue {
    unsafe {
        if let Some(&value) = variant.bool_value.as_ref() {
            ParameterValue::Bool(value)
        } else if let Some(&value) = variant.integer_value.as_ref() {
            ParameterValue::Integer(value)
        } else if let Some(&value) = variant.double_value.as_ref() {
            ParameterValue::Double(value)
        } else if !variant.string_value.is_null() {
            ParameterValue::String(copy_string(variant.string_value))
        } else if let Some(list) = variant.string_array_value.as_ref() {
            ParameterValue::StringArray(
                (0..list.size).map(|index| copy_string(*list.data.add(index))).collect(),
            )
        } else if let Some(list) = variant.bool_array_value.as_ref() {
            ParameterValue::BoolArray((0..list.size).map(|index| *list.values.add(index)).collect())
        } else if let Some(list) = variant.integer_array_value.as_ref() {
            ParameterValue::IntegerArray((0..list.size).map(|index| *list.values.add(index)).collect())
        } else if let Some(list) = variant.double_array_value.as_ref() {
            ParameterValue::DoubleArray((0..list.size).map(|index| *list.values.add(index)).collect())
        } else {
            ParameterValue::NotSet
        }
    }
}
