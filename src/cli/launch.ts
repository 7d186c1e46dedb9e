#!/usr/bin/env node
// Compiling the engine takes most of a short command's time. From 22.1 on, Node can keep the code of modules loaded later.
import * as modules from "node:module";

(modules as { enableCompileCache?(): unknown }).enableCompileCache?.();
await import("./main.js");
