mod builtins;
mod files;
mod globals;
mod random_calls;
