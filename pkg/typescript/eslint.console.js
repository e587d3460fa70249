// The rules for the console's scripts, which `task console:lint` checks with this package's tools.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

export default defineConfig(js.configs.recommended, {
  languageOptions: { globals: globals.browser },
  linterOptions: { reportUnusedDisableDirectives: "error" },
  // The console looks for control characters on purpose, to show or to strip them.
  rules: { "no-control-regex": "off" },
});
