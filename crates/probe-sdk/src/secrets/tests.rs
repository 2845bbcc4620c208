use super::*;

const KINDS: [TextKind; 3] = [TextKind::Code, TextKind::Prose, TextKind::Settings];

fn found(text: &str, kind: TextKind) -> Vec<&str> {
    find(text, kind).into_iter().map(|span| &text[span]).collect()
}

/// `§` stands for the secret.
fn assert_found(kinds: &[TextKind], cases: &[(&str, &str)]) {
    for (text, secret) in cases {
        let text = text.replace('§', secret);
        for &kind in kinds {
            assert_eq!(found(&text, kind), [*secret], "{kind:?}: {text}");
        }
    }
}

#[test]
fn a_quoted_credential_is_found_in_every_kind_of_text() {
    let provider = format!("ghp_{}", "a".repeat(36));
    let web_token = format!("eyJ{0}.eyJ{0}.{0}", "abc".repeat(6));
    assert_found(
        &KINDS,
        &[
            ("call('§')", &provider),
            ("call('§')", &web_token),
            ("// é: §", "9f86d081884c7d659a2feaa0c55ad015"),
            ("f(`§`)", "q7ZpLx2mVb9RtKc4"),
            ("f('§')", "wJa1rXUtnFEMI/K7MDENG/bPxRf1CY9Xq2LEk3Yz"),
            ("export const API_TOKEN = \"§\";", "plainwordsonlytoken"),
            ("const apiKey: string = \"§\";", "planted-value"),
            ("var password string = `§`", "pässwort"),
            ("DB_PASSWORD = (\n    '§'\n)", "correct horse battery staple"),
            ("const clientSecret =\n  '§';", "it\\'s-secret"),
            ("const r = /[\"]/; const password = \"§\";", "hunter"),
            ("<p>Don't <X password='§'/></p>", "hunter"),
            ("var password = []byte(\"§\")", "hunter"),
            ("x = 1 #API_TOKEN=§", "hunter2hunter"),
            ("<!-- API_TOKEN=§ -->", "hunter2hunter"),
            ("secret := \"§\"", "hunter2"),
            ("SECRET_KEY_BASE = b'§'", "hunter"),
            ("env['DB_PASS'] = '§'", "hunter"),
            ("{ \"password\": \"§\" }", "$2b$10$hunter"),
            ("\"{\\\"password\\\":\\\"§\\\"}\"", "hunter"),
            ("`${env.DB_PASSWORD ?? '§'}`", "hunter"),
            ("getenv('DB_PASSWORD', '§')", "hunter"),
            ("{ Authorization: 'Bearer §' }", "plainwords"),
            ("{ key: '§' }", "planted-value-1"),
            ("run('PGPASSWORD=§ psql')", "hunter"),
            ("run('mysql -u me -p§ db')", "hunter"),
            ("'Server=a;Password=§;'", "hunter"),
            ("\"CREATE USER a PASSWORD '§'\"", "hunter"),
            ("postgres://user:§@host/db", "lätmein"),
            ("https://§@host/a.git", "a-long-token"),
            ("https://hooks.example.com/services/T0/B0/§", "z8YqMw3nUc1SvJd5z8Yq"),
            ("'https://host/a.js?v=1&access_token=§'", "plainwords"),
            ("`-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----`", "AAAAAAAAAAAAAAAAAAAAAAAA\nAA=="),
        ],
    );
}

#[test]
fn settings_and_commands_need_no_quotes() {
    assert_found(
        &[TextKind::Settings],
        &[
            ("tool --password § --run", "cli-horse-staple"),
            ("run --auth=§ now", "abcdef12"),
            ("db:\n  password: § # for now\n", "hunter"),
            ("db:\n  password: §\n", "correct horse battery"),
            ("[db]\npassword = §\n", "hunter"),
            ("//host/:_authToken=§", "abcdef"),
            ("ENV API_TOKEN §", "abcdef"),
            ("- name: DB_PASSWORD\n  value: §\n", "hunter"),
            ("- {name: dbPassword, value: §}", "hunter"),
            ("<add key=\"dbPassword\" value=\"§\"/>", "hunter"),
            ("{\"name\": \"DB_PASSWORD\", \"value\": \"§\"}", "hunter"),
            ("dbPassword,§,x", "hunter22"),
            ("password:\n  §\n", "hunter"),
            ("<password>§</password>", "hunter"),
            ("password: |\n  §\n", "hunter"),
            ("redis-cli -a § ping", "hunter"),
            ("STRIPE_KEY=§", "abcdef"),
        ],
    );
}

#[test]
fn no_identifier_is_masked() {
    for code in [
        "class TestV1ToV2Migration: a1b2c3d4e5f6g7h8 = q7ZpLx2mVb9RtKc4",
        "const ASIA_PACIFIC_REGION_2 = sk_test_helper_for_v2_clients;",
        "connect(PASSWORD=password2, token=hunter2hunter2)",
        "const line = `${q7ZpLx2mVb9RtKc4}` + 'token=' + a1b2c3d4e5f6g7h8 + '&a';",
        "/** toUTF8OrUTF16String converts. */ const toUTF8OrUTF16String = 1;",
        "s.replace(/`/g, ''); import { q7ZpLx2mVb9RtKc4 } from './a';",
        "<p>Don't</p>; const q7ZpLx2mVb9RtKc4 = 1;",
        "<Input type={shown ? 'password' : 'text'} />",
        "interface A { password: Base64Sha256Hash }",
    ] {
        assert_eq!(mask_code(code), code);
    }
    assert_eq!(mask_around("q7ZpLx2mVb9RtKc4 adds.", "q7ZpLx2mVb9RtKc4"), "q7ZpLx2mVb9RtKc4 adds.");
}

#[test]
fn ordinary_text_has_none() {
    for text in [
        "import x from 'eslint-plugin-jsx-a11y';",
        "// See TestV1ToV2Migration and uploadS3ObjectWith2FactorSha256Checksum.",
        "function importKey(key: Uint8Array, auth: OAuth2Authenticator): Promise<Base64UrlEncodedString>",
        "{ key: 'navigation', token: `${prefix}12345678`, url: 'http://localhost:3000/a@b' }",
        "import './migrations/20240101120000-add-secret.js'; import('./chunk-9f86d081884c7d659a2f.js');",
        "uses: actions/checkout@9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "\"integrity\": \"sha512-q7ZpLx2mVb9RtKc4/q7ZpLx2mVb9RtKc4q7ZpLx2mVb9RtKc4==\"",
        "fetch(url, { credentials: 'same-origin', author: 'someone-2024', tokenType: 'bearer' })",
        "{ password: 'Password', forgotPassword: 'Forgot your password?', RESET_TOKEN: 'reset-token' }",
        "permissions:\n  id-token: write\npassword: ${{ secrets.A }}\nTOKEN=$A\nMAX_TOKENS=100000\nCACHE_KEY=v1",
        "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) { readTheWholePrivateKey() }",
        r#"["http://localhost:3000","a@b"]"#,
        r#"{ "jsonwebtoken": "^9.0.2", "change-password": "node scripts/change.js" } <Field :token="current" />"#,
        &"'9f86d081884c7d659a2feaa0c55ad015'\n".repeat(4),
    ] {
        for kind in KINDS {
            // An annotation reads as a setting there.
            if kind == TextKind::Code || !text.starts_with("function") {
                assert_eq!(found(text, kind), [""; 0], "{kind:?}: {text}");
            }
        }
    }
}

#[test]
fn masking_keeps_lines_and_columns_and_takes_any_text() {
    #[rustfmt::skip]
    let pieces = [
        "password", "TOKEN", "--token", "=", ":", " ", "\n", "\\", "\"", "'", "`", "é", "${", "}", "://", "@", "/", "/*", "*/", "<", ">",
        "q7ZpLx2mVb9RtKc4", "mysql -p", "-----BEGIN PRIVATE KEY-----", "-----END", "1234", ",", "secrets.A || ",
    ];
    let mut seed: u64 = 27;
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..10 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            text += pieces[(seed >> 33) as usize % pieces.len()];
        }
        let widths = |text: &str| text.lines().map(|line| line.chars().count()).collect::<Vec<_>>();
        assert_eq!(widths(&mask(&text)), widths(&text), "{text}");
        assert_eq!(widths(&mask_code(&text)), widths(&text), "{text}");
        assert_eq!(mask_command(&text) != text, is_in(&text, TextKind::Settings), "{text}");
        assert!(!Literals::of(&text).removed_from(&text).contains(' '));
    }
}
