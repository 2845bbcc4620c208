//! Expo and React Native.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        loads: &[
            "@expo/metro-runtime",
            "babel-preset-expo",
            "expo-asset",
            "expo-dev-client",
            "expo-font",
            "expo-insights",
            "expo-modules-core",
            "expo-splash-screen",
            "expo-system-ui",
            "expo-updates",
            "react-native",
            "react-native-web",
        ],
        ..Framework::new("Expo", &["expo"])
    },
    Framework {
        entries: &["{,src/}app/**"],
        loads: &["expo-constants", "expo-linking", "expo-status-bar"],
        ..Framework::new("Expo Router", &["expo-router"])
    },
    Framework { entries: &["{App,index}.*"], ..Framework::new("React Native", &["expo", "react-native"]) },
    Framework {
        loads: &["@babel/runtime"],
        ..Framework::new("React Native", &["babel-preset-expo", "@react-native/babel-preset"])
    },
    Framework {
        loads: &[
            "react-native-gesture-handler",
            "react-native-reanimated",
            "react-native-safe-area-context",
            "react-native-screens",
        ],
        ..Framework::new("React Navigation", &["expo-router", "@react-navigation/native"])
    },
    Framework { loads: &["react-native-worklets"], ..Framework::new("Reanimated", &["react-native-reanimated"]) },
];
