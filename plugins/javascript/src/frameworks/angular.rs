//! Angular, and Analog, which is built on it.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: &["angular.json", "ng-package.json"],
        entries: &["src/{main,main.server,polyfills,test,public_api,public-api}.ts", "src/environments/*"],
        loads: &[
            "@angular/build",
            "@angular/common",
            "@angular/compiler*",
            "@angular/language-service",
            "@angular-devkit/build-angular",
            "ng-packagr",
            "rxjs",
            "tslib",
            "zone.js",
        ],
        ..Framework::new("Angular", &["@angular/core"])
    },
    Framework { commands: &["ng"], ..Framework::new("Angular", &["@angular/cli"]) },
    Framework { loads: &["tslib"], ..Framework::new("Angular", &["ng-packagr"]) },
    Framework {
        entries: &["src/app/pages/**/*.{page,server}.*", "src/server/{routes,middleware}/**", "src/main.server.ts"],
        ..Framework::new("Analog", &["@analogjs/platform"])
    },
];
