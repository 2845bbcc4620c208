//! The edges that no `import` statement shows.

use crate::support::Sandbox;

#[track_caller]
fn assert_importers(repo: &Sandbox, expected: &[(&str, &str)]) {
    for (file, importers) in expected {
        assert_eq!(repo.words(&format!("query importers {file}")), *importers, "{file}");
    }
}

#[test]
fn nuxt_gives_names_and_components_to_the_app_its_layers_and_its_server() {
    let repo = Sandbox::new(
        r##"
        -- package.json
        { "dependencies": { "nuxt": "4" } }
        -- nuxt.config.ts
        export default defineNuxtConfig({ imports: { dirs: ["./state"] } });
        -- app/composables/clock.ts
        export const useClock = () => formatHour(1);
        -- app/composables/deep/hidden.ts
        export const useHidden = () => 1;
        -- app/utils/format-hour.ts
        export default (hour: number) => useClock() + hour;
        -- app/state/user.ts
        export const currentUser = 1;
        -- app/components/trip/TripCard.vue
        <template><trip-map-pin /></template>
        -- app/components/trip/map/Pin.client.vue
        <template><i>{{ currentUser }}</i></template>
        -- layers/brand/nuxt.config.ts
        export default defineNuxtConfig({});
        -- layers/brand/app/components/Logo.vue
        <template><b /></template>
        -- app/pages/index.vue
        <script setup>const now = useClock(); useHidden();</script>
        <template><LazyTripCard /><Logo /></template>
        -- app/pages/own.vue
        <script setup>function useClock() {} useClock(); thing.currentUser;</script>
        -- app/named.ts
        import { currentUser } from "#imports";
        import { Logo } from "#components";
        -- server/utils/db.ts
        export const openDatabase = () => 1;
        -- server/api/trips.ts
        export default () => openDatabase() + useClock();
        "##,
    );
    assert_importers(
        &repo,
        &[
            ("app/composables/clock.ts", "app/pages/index.vue app/utils/format-hour.ts"),
            ("app/composables/deep/hidden.ts", ""),
            ("app/utils/format-hour.ts", "app/composables/clock.ts"),
            ("app/state/user.ts", "app/components/trip/map/Pin.client.vue app/named.ts"),
            ("app/components/trip/TripCard.vue", "app/pages/index.vue"),
            ("app/components/trip/map/Pin.client.vue", "app/components/trip/TripCard.vue"),
            ("layers/brand/app/components/Logo.vue", "app/named.ts app/pages/index.vue"),
            ("server/utils/db.ts", "server/api/trips.ts"),
        ],
    );
    // clock.ts and format-hour.ts use each other.
    repo.probe("check --rule import-cycle --strict").ok();
}

#[test]
fn the_unplugins_give_what_their_options_name() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        {}
        -- vite.config.ts
        import Names from "unplugin-auto-import/vite";
        import Tags from "unplugin-vue-components/vite";
        export default { plugins: [Names({ dirs: ["src/hooks"] }), Tags()] };
        -- src/hooks/mouse.ts
        export function useMouse() {}
        -- src/other/keys.ts
        export function useKeys() {}
        -- src/components/forms/TextBox.vue
        <template><input /></template>
        -- src/App.vue
        <script setup>useMouse(); useKeys();</script>
        <template><text-box /></template>
        "#,
    );
    assert_importers(
        &repo,
        &[
            ("src/hooks/mouse.ts", "src/App.vue"),
            ("src/other/keys.ts", ""),
            ("src/components/forms/TextBox.vue", "src/App.vue"),
        ],
    );
}

#[test]
fn stylesheets_pages_and_queries_import_too() {
    let repo = Sandbox::new(
        r#"
        -- index.html
        <!-- <script src="./old.js"></script> -->
        <script type="module" src="/main.ts"></script>
        -- old.js
        -- main.ts
        @Component({ templateUrl: "main.html", styleUrl: "./main.scss" }) class Main {}
        -- main.html
        -- main.scss
        // @use "unused";
        @use "parts/grid";
        @forward "colours";
        -- _unused.scss
        -- parts/_grid.scss
        -- colours/_index.scss
        -- theme.less
        @import (reference) "mixins";
        -- mixins.less
        -- guide.mdx
        import Demo from "./Demo";

        ```js
        import "./old.js";
        ```
        -- Demo.tsx
        -- user.graphql
        #import "./fields.graphql"
        -- fields.graphql
        "#,
    );
    assert_importers(
        &repo,
        &[
            ("main.ts", "index.html"),
            ("old.js", ""),
            ("main.html", "main.ts"),
            ("main.scss", "main.ts"),
            ("_unused.scss", ""),
            ("parts/_grid.scss", "main.scss"),
            ("colours/_index.scss", "main.scss"),
            ("mixins.less", "theme.less"),
            ("Demo.tsx", "guide.mdx"),
            ("fields.graphql", "user.graphql"),
        ],
    );
}

#[test]
fn deno_resolves_by_import_maps_and_workspace_members() {
    let repo = Sandbox::new(
        r#"
        -- deno.jsonc
        { "workspace": ["./maths"], /* local */ "imports": { "util/": "./shared/", "chalk": "npm:chalk@5" } }
        -- maths/deno.json
        { "name": "@own/maths", "exports": { ".": "./mod.ts", "./pi": "./pi.ts" } }
        -- maths/mod.ts
        -- maths/pi.ts
        -- shared/text.ts
        -- main.ts
        import "util/text.ts"; import "@own/maths"; import "@own/maths/pi"; import "chalk"; import "jsr:@std/path";
        "#,
    );
    assert_eq!(repo.words("query imports main.ts").matches(".ts").count(), 3);
    assert_importers(&repo, &[("shared/text.ts", "main.ts"), ("maths/mod.ts", "main.ts"), ("maths/pi.ts", "main.ts")]);
    repo.probe("check --strict").ok();
}

#[test]
fn the_compilers_defaults_follow_its_version() {
    let repo = Sandbox::new(
        r#"
        -- tsconfig.json
        { "compilerOptions": { "module": "commonjs" } }
        -- main.ts
        import "lib";
        -- lib/package.json
        { "name": "lib", "exports": { "node": "./for-node.ts", "default": "./for-bundlers.ts" } }
        -- lib/for-node.ts
        -- lib/for-bundlers.ts
        "#,
    );
    for (version, target) in [("^5.9.0", "lib/for-node.ts"), ("^7.1.2", "lib/for-bundlers.ts")] {
        let manifest = serde_json::json!({ "workspaces": ["lib"], "devDependencies": { "typescript": version } });
        repo.write("package.json", manifest.to_string());
        assert_importers(&repo, &[(target, "main.ts")]);
    }
}

#[test]
fn a_loader_that_is_not_modelled_widens_and_says_so() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "dependencies": { "@fastify/autoload": "6" }, "devDependencies": { "jest": "30" } }
        -- server.js
        app.register(require("@fastify/autoload"), { dir: path.join(__dirname, "routes") });
        -- routes/users.js
        -- maths.js
        -- api.test.js
        require("./server");
        -- maths.test.js
        require("./maths");
        "#,
    );
    let ran = repo.probe("affected --tests routes/users.js").ok().says(&["@fastify/autoload", "does not model"]);
    assert_eq!(ran.stdout(), "api.test.js\n");
    assert_eq!(repo.words("affected --tests maths.js"), "maths.test.js");
}

#[test]
fn an_npm_alias_leads_into_the_workspace_if_pnpm_is_told_to_link_it() {
    let repo = Sandbox::new(
        r#"
        -- pnpm-workspace.yaml
        packages: [core, app]
        -- core/package.json
        { "name": "@shop/core", "version": "2.0.0", "main": "index.js" }
        -- core/index.js
        -- app/package.json
        { "dependencies": { "@shop/core": "npm:@shop/core", "old": "npm:@shop/core@^1.0.0" } }
        -- app/new.test.js
        import "@shop/core";
        -- app/old.test.js
        import "old";
        "#,
    );
    assert_eq!(repo.words("query importers core/index.js"), "");
    repo.write(".npmrc", "link-workspace-packages = true\n");
    assert_eq!(repo.words("query importers core/index.js"), "app/new.test.js");
}

#[test]
fn imports_in_markup_and_setup_lists_from_other_modules_are_followed() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "devDependencies": { "vitest": "3" } }
        -- vitest.config.ts
        import { shared } from "./config/lists";
        export default { test: { setupFiles: [...shared] } };
        -- config/lists.ts
        export const shared: string[] = ["./config/boot.ts"];
        -- config/boot.ts
        -- Page.svelte
        {#await import('./Chart.svelte') then chart}<chart.default />{/await}
        -- Chart.svelte
        -- a.test.ts
        import "./Page.svelte";
        "#,
    );
    for file in ["config/boot.ts", "Chart.svelte"] {
        assert_eq!(repo.words(&format!("affected --tests {file}")), "a.test.ts", "{file}");
    }
}
