"""A literal under a secret's name is redacted in any syntax, and what only resembles one stays."""

import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillbox.safety.credentials import redact
from tests.safety.effort import examples
from tests.safety.test_credentials import BODY, PEM, SECRETS

HEX = "9f3c" + "b02d7ae598e1" * 2 + "c4d6"
VALUES = [BODY[:14], BODY, f"{BODY[:18]}/+{BODY[20:]}==", "k9#Lm" + "2$vQ!x7Zp"]
CHOSEN_VALUES = ["plum-kettle-9", "Summer2024!", "hunter2", "P@ssw0rd123", "correct-horse-battery", "48291735"]
CHOSEN_VALUES += ["2024summer", "my-dog-rex-77", "blue_falcon_77"]
# VALUE stands for each of those.
SYNTAXES = [
    'DriverManager.getConnection(url, "app", "VALUE")',
    'public string Password { get; set; } = "VALUE";',
    "vault login VALUE",
    '{"name":"DB_PASSWORD","type":"PLAINTEXT","value":"VALUE"}',
    "AWS_SECRET_ACCESS_KEY: `VALUE`",
    "DB_PASSWORD=VALUE",
    "export PGPASSWORD='VALUE'; psql",
    "${DB_PASSWORD:-VALUE}",
    '$env:API_TOKEN = "VALUE"',
    "+SMTP_PASS=VALUE\n-PORT=25",
    "//registry.example.com/:_authToken=VALUE",
    "db:\n  password: VALUE  # rotated",
    "password: |\n  VALUE\nport: 1",
    "- name: DB_PASSWORD\n  value: VALUE",
    '{"clientSecret":"VALUE","id":1}',
    '"{\\"api_key\\": \\"VALUE\\"}"',
    '{"name": "API_TOKEN", "value": "VALUE"}',
    'variable "db_password" {\n  default = "VALUE"\n}',
    "spring.datasource.password = VALUE",
    "<password>VALUE</password>",
    "<name>fs.s3a.secret.key</name>\n  <value>VALUE</value>",
    '<add key="ApiKey" value="VALUE"/>',
    'const apiKey: string = "VALUE";',
    'secret := []byte("VALUE")',
    "'password' => 'VALUE',",
    "define('DB_PASSWORD', 'VALUE');",
    'client.setPassword("VALUE")',
    "| Password | VALUE",
    'process.env.JWT_SECRET || "VALUE"',
    'connect(user="app", password="VALUE")',
    'requests.get(url, auth=("app", "VALUE"))',
    "deploy --password VALUE --force",
    "deploy --api-key=VALUE",
    "java -Djavax.net.ssl.keyStorePassword=VALUE App",
    "mysql -u root -pVALUE shop",
    "docker login -u ci -p VALUE",
    "curl -u app:VALUE https://example.com",
    "CREATE USER app IDENTIFIED BY 'VALUE';",
    "CREATE ROLE app PASSWORD 'VALUE';",
    "jdbc:postgresql://db/shop?user=app&password=VALUE&ssl=true",
    "Server=db;User Id=app;Pwd=VALUE;Encrypt=true",
    "smtp://me@corp.example:VALUE@host",
    "postgres://app:VALUE@db/shop",
    "app:VALUE@tcp(db:3306)/shop",
    'headers["Authorization"] = "Bearer VALUE"',
    "curl -H 'X-Api-Key: VALUE'",
    "**Password:** VALUE",
    "- **API key**: `VALUE`.",
    "token: **VALUE**",
    "DB\\_PASSWORD=VALUE",
    "Token:\n```text\nVALUE\n```",
    'smtp.login("me@example.com", "VALUE")',
    "Authorization: SSWS VALUE",
    "echo VALUE | docker login -u ci --password-stdin",
    'echo "app:VALUE" | sudo chpasswd',
    "contraseña: VALUE",
    "İ 密码：VALUE。",
    "SITE_SECRET=VALUE",
    "CHROMATIC_PROJECT_TOKEN=VALUE",
    'variable "db_password" {\n  type = string\n  sensitive = true\n  default = "VALUE"\n}',
    'echo "VALUE" | gh secret set API_TOKEN',
    "| `DB_PASSWORD` | staging | `VALUE` |",
    "| User | Password |\n|---|---|\n| app | VALUE |",
    'DB_PASSWORD = (\n    "VALUE"\n)',
    '+DB_PASSWORD = (\n+    "VALUE"\n+)',
    'DB_PASSWORD = (\n    "VALUE"\n    "VALUE"\n)',
    'DB_PASSWORD = \\\n    "VALUE"',
    "SALT=VALUE",
    "PEPPER=VALUE",
]
# These names and places often hold something else, so only a generated value counts.
DOUBTFUL_SYNTAXES = [
    "ENV DB_PASSWORD VALUE",
    'String password = new String("VALUE");',
    "The password is `VALUE`.",
    "The password for the staging database is `VALUE`.",
    "`DB_PASSWORD` is set to `VALUE`",
    "password: !!str VALUE",
    'password: str = Field(default="VALUE")',
    'ENV.fetch("DB_PASSWORD") { "VALUE" }',
    "SET PASSWORD FOR 'app'@'db' = 'VALUE';",
    "gh secret set NPM_TOKEN -b VALUE",
    "htpasswd -bc .htpasswd app VALUE",
    "DB_PASSWORD_APP_USER=VALUE",
    "aws ssm put-parameter --name /prod/db/password --type SecureString --value VALUE",
    "gh secret set API_TOKEN --repo a/b --body VALUE",
    "passwords:\n  staging: VALUE\n  prod: 'VALUE'",
    "DB_PASSWORD_PROD_HOST=VALUE",
    "Server=db;Pwd={VALUE};",
    "API key for staging: VALUE",
    "machine example.com login app password VALUE",
    "aws configure set aws_secret_access_key VALUE --profile ci",
    "STRIPE_KEY=VALUE",
    "<password><![CDATA[VALUE]]></password>",
    "auth: VALUE",
    "CLIENT_SECRET_ACME_TENANT=VALUE",
    "### Password\n\nVALUE",
    'tokens = ["VALUE", "VALUE"]',
    "api_keys:\n  - VALUE\n  - VALUE\nbuild: 1",
    "db:\n  tokens:\n  - VALUE\n  - VALUE",
    "tokens:\n  - VALUE\n\n# The old one\n  - VALUE",
    "API tokens:\n\n- VALUE\n- VALUE",
    "- Tokens:\n  prod: VALUE\n  dev: VALUE",
]
ORDINARY = [
    "password: required",
    '<input type="password" autocomplete="current-password">',
    "Sign in after changing a password (#4569)",
    "private_key: Ed25519PrivateKey",
    "token: str",
    "token = get_token()",
    "max_tokens=4096",
    "auth: OAuth2+PKCE",
    "Auth: 9fceb02",
    "Auth: 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "AUTH: 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "auth: OAuth2PasswordBearer",
    "password: Optional[str] = None",
    "password: SecretStr",
    "token: Uint8Array",
    "password: varchar(255)",
    "password: String!",
    "token: str|None",
    "password: argon2id",
    "Token: HS256, 15-minute expiry",
    "Token: 15-minute expiry",
    "token: short-lived",
    "Password: 8-64 characters",
    "salt: 16 bytes",
    "salt = bcrypt.gensalt(12)",
    "SALT_ROUNDS=12",
    "API_KEY=get_key()",
    "PASSWORD_RESET_TIMEOUT=259200",
    "DB_PASSWORD=required",
    "DB_PASSWORD=…",
    "The token is base64-encoded.",
    "The token is HMAC-SHA256 signed, and the password is case-sensitive.",
    "The token is out-of-date.",
    "The secret is `config/master.key`.",
    "The token is checked in `auth/jwt.py:42`.",
    "Password: see docs/setup.md",
    "Tests pass: 120/120",
    "Key: Ctrl+Shift+F12",
    "password = password2",
    '{"password": "string"}',
    '{"password": "This field is required."}',
    'fetch(url, {credentials: "same-origin"})',
    'input("Password: ") or ask("again")',
    'url = "?password="+word+"&a=1"',
    'fields = ["password", "address1"]',
    'headers.get("Authorization", "").startswith("x")',
    "api(token=token).create(1)",
    "secret = constants.OAUTH_CLIENT_SECRET",
    'STORAGE_KEY = "theme-v2"',
    'eos_token = "<|endoftext|>"',
    "if not token:\n    retries2 += 1",
    "docker run --name mysql -p3306:3306 mysql",
    "密码：至少8位",
    "contraseña: obligatoria según el caso",
    "postgres://postgres:postgres@localhost",
    "amqp://guest:guest@rabbit:5672",
    "mongodb://root:example@mongo",
    f"docker://alpine:3.19@sha256:{HEX * 2}",
    f"https://registry.example.com:5000/app@sha256:{HEX * 2}",
    "git+ssh://git@github.com:acme/k8s-tools@v1",
    "postgres://user:database_password@db",
    "https://username:PAT@github.com",
    "postgres://usuario:contraseña@servidor",
    "api:\n  secrets:\n    - db_password\n  image: acme/api:9fe04ec1d2a3\nworker:\n  image: acme-worker-1.2.3-a1b2c3d",
    f"- secrets:\n    - db\n- {BODY}",
    f"- secrets:\n  - db\n  build: {BODY}",
    "KEY_VAULT_TENANT=5d1e07c3-86f1-41af-91ab-2d7cd011db47",
    "SECRET_STORE_HOST=vault-7f9c8d6b5-x2k4j",
    r'const keys = { up: "\x1B\x5B\x41\x1B\x5B\x42" }',
    "Design tokens:\n- #fff\n- #5e6f7a8b",
    "- auth: [[p9xqzbe7dvj]]",
    "Refresh tokens: [[p7ze3jygjq8|why they rotate]]",
    "Secrets: p7ze3jygjq8",
    "| Auth | p9xqzbe7dvj |",
    f"SMTP_AUTH_USER={BODY}",
    f"credentials:\n  client_id: {BODY}",
    f"Secrets:\n- In the vault\n- {BODY[:12]} is where they moved",
    f"cache_keys = ['{BODY}', '{BODY}']",
    f"- name: DB_PASSWORD\n  valueFrom: db\n- name: BUILD\n  value: {BODY}",
    "Signed-off-by:J.Doe2@corp.example",
    "postgres://u:p@h/db",
    "postgresql://scott:tiger@db/shop",
    "private_key: id_ed25519",
    "See the password [rules](docs/pw_v2.md#x9)",
    "tokens: gpt-4o-mini-2024-07-18",
    "The password for staging is in the vault",
    "password: db-{{env}}",
    f"Rotate the token for staging: {HEX}",
    "DB_PASSWORD=changeme",
    "self.webhook_secret = webhook_secret",
    "auth = HTTPKerberosAuth(**kwargs)",
    "token = r'[a-zA-Z0-9_]{8}'",
    "AuthorizationException: User:xyzuser",
    "Set it in auth-keys.xml:\n{code:xml}",
    "POSTGRES_PASSWORD=mysecretpassword",
    "DB_PASSWORD=$DB_PWD_V2",
    "token: ${{ secrets.GH_TKN }}",
    "api_key=<your-key-here>",
    "api_key = os.environ['SVC_KEY']",
    "password = cfg.db.pwd",
    "token = getJwt(ctx)",
    "secretKey = s3SecretKeyV2",
    "password: /run/secrets/db_pw",
    "Authorization: Bearer some-long-access-token",
    f"password_hash = {BODY}",
    f"password: $2b$12${BODY}",
    f"publicKey: {BODY}",
    f"nextPageToken={BODY}",
    f"cache_key = {HEX}",
    f"key: {HEX}",
    f"Fix the token {HEX}",
    f"DB_PASSWORD=\nBUILD={HEX}",
    f"Tests pass, {HEX} is the fix",
    f"| Commit | Change |\n|---|---|\n| {HEX} | Rotate the token |",
    f"It starts with {PEM.format('BEGIN')} and ends with {PEM.format('END')}.",
]
PREFIXES = ["{n}\t", "{n:>6}→", "{n}: ", "+", "-", "# ", "// ", "> ", " * ", "key.pem:{n}:", "10:00:0{n} INFO [main] "]


@pytest.mark.parametrize("syntax", SYNTAXES + DOUBTFUL_SYNTAXES)
def test_a_literal_under_a_secrets_name_is_all_that_is_taken_out(syntax):
    for value in VALUES + CHOSEN_VALUES if syntax in SYNTAXES else VALUES:
        left, kinds = redact(syntax.replace("VALUE", value))
        assert kinds, value
        assert left == syntax.replace("VALUE", f"[redacted: {kinds[0]}]")
        assert redact(left) == (left, ())


@pytest.mark.parametrize("syntax", ["API_KEY=VALUE", "MAILER_KEY=VALUE", "token: VALUE", "https://VALUE@example.com/a"])
def test_a_hexadecimal_value_is_a_credential_under_a_secrets_name(syntax):
    assert HEX not in redact(syntax.replace("VALUE", HEX))[0]


@pytest.mark.parametrize("text", ORDINARY)
def test_defaults_references_names_and_hashes_stay_as_written(text):
    assert redact(text) == (text, ())


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        (string.ascii_letters + string.digits, 16),
        (string.ascii_letters + string.digits + "-_", 32),
        (string.ascii_letters + string.digits + "!@#$%^&*", 20),
        (string.ascii_lowercase + string.digits, 20),
        ("0123456789abcdef", 12),
        ("0123456789abcdef", 32),
    ],
)
@pytest.mark.parametrize("syntax", ["DB_PASSWORD={}", "The password is `{}`."])
def test_at_least_98_in_100_generated_passwords_are_redacted(syntax, alphabet, length):
    chance = random.Random(1)
    values = ["".join(chance.choices(alphabet, k=length)) for _ in range(1000)]
    assert len([value for value in values if value in redact(syntax.format(value))[0]]) <= 20


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_private_key_is_redacted_whatever_starts_its_lines(prefix):
    lines = [PEM.format("BEGIN"), BODY, BODY[::-1], "Ab==", PEM.format("END")]
    text = "\n".join(prefix.format(n=n) + line for n, line in enumerate(lines, 1))
    assert redact(f"{text}\nThen restart.")[0] == f"{prefix.format(n=1)}[redacted: private key]\nThen restart."


@pytest.mark.parametrize("around", ["-{}", "+{}", "12:{}", "**{}**", "__{}__", "`{}`", "|{}|", "> {}", "#{}"])
def test_a_known_shape_is_redacted_under_markdown_or_a_line_prefix(around):
    for secret in SECRETS.values():
        assert BODY[:8].lower() not in redact(around.format(secret))[0].lower()


def test_a_known_shape_is_redacted_when_markdown_escapes_its_underscores():
    assert redact(SECRETS["Stripe key"].replace("_", "\\_"))[0] == "[redacted: Stripe key]"


@pytest.mark.parametrize("password", ["velvet-otter-pass", "CorrectHorseToken", "secret-Wombat-Gazebo"])
def test_a_password_in_a_url_may_hold_a_secrets_word(password):
    assert password not in redact(f"postgres://app:{password}@db.corp.example/shop")[0]


@pytest.mark.parametrize(
    "text",
    ["OPENAI_KEYS = ['VALUE', 'VALUE']", "API keys:\n- VALUE\n- VALUE", "unseal_keys:\n  a: VALUE\n  b: VALUE"],
)
def test_every_key_of_a_list_is_redacted(text):
    assert redact(text.replace("VALUE", BODY))[0].count("[redacted") == 2


@pytest.mark.parametrize(
    "syntax", ['password = "{}"', "API_TOKEN={}", '{{"secret": "{}"}}', "<password>{}</password>", "ftp://app:{}@files"]
)
@pytest.mark.parametrize("word", ["swordfish", "Wombat", "1234", "Größe"])
def test_a_plain_word_is_a_secret_where_it_can_only_be_a_literal(syntax, word):
    assert word not in redact(syntax.format(word))[0]


@pytest.mark.parametrize(
    ("syntax", "value"),
    [
        ('password = "{}"', "Correct Horse Battery Staple"),
        ('password = "{}"', "my-kettle-plum"),
        ('password: "{}"', "plum.kettle.key"),
        ("DB_PASSWORD={}", "Blue.Kettle"),
        ("DB_PASSWORD={}", "Plum(Kettle9"),
        ('DB_PASSWORD="{}"', "2024-01-15Plum!"),
        ('DB_PASSWORD="{}"', "x7K{q}92mZr"),
        ("api_key: {}", "kqzjwhdnvbxmtrplsgfc"),
        ("The password is {}", "Summer2024!"),
    ],
)
def test_a_literal_is_a_secret_although_part_of_it_resembles_a_reference_or_prose(syntax, value):
    left, kinds = redact(syntax.format(value))
    assert kinds and left == syntax.format(f"[redacted: {kinds[0]}]")


def test_a_quoted_passphrase_is_redacted_with_its_spaces():
    assert redact('passphrase: "correct horse battery staple" # ok')[0] == 'passphrase: "[redacted: password]" # ok'


def test_a_password_may_look_like_a_colour():
    assert redact("password='#9f3a7c1e'")[0] == "password='[redacted: password]'"


def test_a_password_before_a_host_needs_no_scheme():
    assert redact(f"bob:{BODY}@db.corp:5432/app")[0] == "bob:[redacted: password]@db.corp:5432/app"


def test_a_value_may_start_like_a_call_or_a_port():
    assert redact(f"SECRET_KEY = 'django-insecure-({BODY}'")[0] == "SECRET_KEY = '[redacted: secret key]'"
    assert redact(f"postgres://app:12/{BODY}@db")[0] == "postgres://app:[redacted: password]@db"


def test_a_long_value_is_redacted_to_its_end():
    assert redact(f"token={BODY * 50} next")[0] == "token=[redacted: secret] next"


@examples(300)
@given(
    st.lists(
        st.sampled_from(
            [*SYNTAXES, *DOUBTFUL_SYNTAXES, "pillbox:allow", *ORDINARY, *VALUES, *SECRETS.values(), *" \n:=@|\"'`/"]
        ),
        max_size=6,
    )
)
def test_redacting_twice_changes_nothing_more(pieces):
    left = redact("".join(pieces).replace("VALUE", BODY))[0]
    assert redact(left) == (left, ())
