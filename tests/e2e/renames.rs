//! `refs` has all that a rename in TypeScript, JavaScript or a template must change.

use crate::support::Sandbox;

fn indexed(files: &str) -> Sandbox {
    let config = r#"{ "compilerOptions": { "lib": ["es5"], "allowJs": true } }"#;
    let repo = Sandbox::new(files).with_indexer();
    repo.write("tsconfig.json", config);
    repo
}

#[test]
fn a_member_has_its_implementations_and_the_calls_through_its_interface() {
    let repo = indexed(
        "
        -- shape.ts
        export interface Shape { area(): number }
        export const sum = (shape: Shape) => shape.area();
        -- square.ts
        import { Shape } from './shape';
        export class Square implements Shape { area() { return 1; } }
        export class Land { area() { return 'north'; } }
        new Square().area();
        new Land().area();
        ",
    );
    assert_eq!(repo.places("implementations Shape")[0], "square.ts:2");
    assert_eq!(repo.places("refs Shape.area")[0], "shape.ts:2 square.ts:2 square.ts:4");
    assert_eq!(repo.places("callers Square.area")[0], "shape.ts:2 square.ts:4");
    assert_eq!(repo.places("callers Land.area")[0], "square.ts:5");
}

#[test]
fn a_static_and_an_instance_member_are_two_symbols() {
    let repo = indexed("-- box.ts\nexport class Box {\nstatic open() {}\nopen() {}\n}\nBox.open();\nnew Box().open();");
    assert_eq!(repo.places("callers box.ts:2:8"), ["box.ts:5", ""]);
    assert_eq!(repo.places("callers box.ts:3:1"), ["box.ts:6", ""]);
}

#[test]
fn a_function_that_is_all_of_a_module_is_followed() {
    let repo = indexed(
        "-- greet.js\nmodule.exports = function greet() {};\n-- use.js\nconst hello = require('./greet');\nhello();",
    );
    repo.write("direct.js", "require('./greet')();");
    repo.write("passed.js", "module.exports = require('./greet');");
    assert_eq!(repo.places("callers greet"), ["use.js:2", "direct.js:1 passed.js:1"]);
}

#[test]
fn a_component_has_its_tags_and_its_template_has_its_members() {
    let repo = indexed(
        r#"
        -- main.ts
        export {};
        -- PriceTag.vue
        <script setup lang="ts">
        function roundUp() {}
        </script>
        <template><i @click="roundUp()" /><i v-for="roundUp in []">{{ roundUp }}</i></template>
        -- Cart.vue
        <script setup lang="ts">
        import PriceTag from "./PriceTag.vue";
        </script>
        <template><price-tag /></template>
        -- Count.svelte
        <script>
        function stepUp() {}
        </script>
        <button on:click={stepUp}>stepUp</button>
        -- door.ts
        import { Component } from '@angular/core';
        @Component({ templateUrl: './door.html' })
        export class Door { ringBell() {} }
        export class Phone { ringBell() {} }
        -- door.html
        <a (click)="ringBell()"></a>
        "#,
    );
    assert_eq!(repo.places("refs PriceTag")[0], "Cart.vue:2 Cart.vue:2 Cart.vue:4");
    assert_eq!(repo.places("refs stepUp")[0], "Count.svelte:4");
    assert!(repo.places("refs PriceTag.vue:2:10").concat().contains("PriceTag.vue:4"));
    assert_eq!(repo.places("callers Door.ringBell"), ["door.html:1", ""]);
    assert_eq!(repo.places("callers Phone.ringBell"), ["", ""]);
}
