//! Tests of the program as a user runs it: in a scratch project, with an empty home and environment.

mod archiving;
mod support;
mod untidy;
