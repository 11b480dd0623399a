//! Tests of the program as a user runs it: in a scratch project, with an empty home and environment.

mod ancestry;
mod archiving;
mod blame;
mod blame_corpus;
mod browse;
mod copies;
mod corpus;
mod forget;
mod hook;
mod install;
mod layers;
mod log;
mod long_path;
mod notice;
mod plans;
mod readme;
mod rules;
mod secrets;
mod sharing;
mod shell;
mod support;
mod untidy;
