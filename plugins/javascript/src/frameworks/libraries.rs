//! The libraries that load other packages without declaring them.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework { loads: &["react-is"], ..Framework::new("a React library", &["styled-components", "recharts"]) },
    Framework {
        loads: &["@emotion/react", "@emotion/styled"],
        ..Framework::new("a React library", &["@mui/material", "@chakra-ui/react"])
    },
    Framework {
        loads: &["bufferutil", "utf-8-validate"],
        ..Framework::new("a WebSocket library", &["ws", "socket.io"])
    },
    Framework { loads: &["@prisma/client"], ..Framework::new("Prisma", &["prisma"]) },
    Framework { loads: &["@intlify/*"], ..Framework::new("Vue I18n", &["vue-i18n", "@nuxtjs/i18n"]) },
    Framework {
        loads: &["@iconify/json", "@iconify-json/*"],
        ..Framework::new(
            "a library of icons",
            &[
                "unocss",
                "@unocss/nuxt",
                "@unocss/preset-icons",
                "unplugin-icons",
                "@nuxt/icon",
                "@nuxt/ui",
                "astro-icon",
                "@iconify/tailwind",
                "@iconify/tailwind4",
                "@egoist/tailwindcss-icons",
                "@slidev/cli",
            ],
        )
    },
];
