//! Tests that need only Rust. Those of the nodes and of Gazebo are in `test/ros/` and `test/gazebo/`.

mod argos;
mod arm_cell;
mod arm_model;
mod bad_input;
mod classic;
mod command_line;
mod controllers;
mod determinism;
mod evolution;
mod farm;
mod geometry;
mod go_to_goal;
mod goals;
mod maps;
mod neat;
mod objectives;
mod own_tasks;
mod resuming;
mod robots;
mod starter;
mod studies;
mod support;
mod tasks;
mod teams;
