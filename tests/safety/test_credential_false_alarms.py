"""Ordinary notes about sign-in code, lexers and configuration. A model wrote them."""

import pytest

from pillbox.safety.credentials import redact

NOTES = """\
The signing key is ECDSA-P256.
The first pass is depth-first-search.
The CSRF token is double-submit-cookie based.
The API key rate-limit-per-minute is 60.
Design token: color-primary-500
PASSWORD_ITERATIONS=600000
MAX_TOKEN=100000
if token == "NEWLINE"
fatal: could not read Password for 'http://127.0.0.1:4399': terminal prompts disabled
The refresh token is single-use-only, and rotates on each call.
The access token is RS256-signed and lives 15 minutes.
The password is PBKDF2-HMAC-SHA256 hashed with a per-user salt.
The password is bcrypt-hashed before it reaches the database.
The session cookie is SameSite=Lax and HttpOnly.
The secret is base64url-encoded without padding.
The encryption key is AES-256-GCM, wrapped by KMS.
The private key is PKCS#8-encoded.
The token was invalidated by commit 3f9a1c7.
Password reset links expire after 24h; see PROJ-1423.
Token refresh races were fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8.
The token endpoint is https://login.example.com/oauth2/v2.0/token.
Send the bearer token in the Authorization header, never in the query.
Authorization: Bearer <access_token>
Authorization: Bearer ${ACCESS_TOKEN}
Authorization: role-based
curl -H "Authorization: Bearer $TOKEN" https://api.example.com/v1/me
Token validation lives in OAuth2TokenValidator.
The password field uses Argon2PasswordHasher since 4.2.
Load the private key with Ed25519PrivateKey.from_private_bytes.
token = request.headers.get("X-Auth-Token")
token = await refreshAccessToken(user)
password = form.cleaned_data["password1"]
const token = jwt.sign(payload, secret, { expiresIn: "1h" })
const { password, ...rest } = user
password: z.string().min(12)
password = models.CharField(max_length=128)
def login(user: str, password: str) -> Token:
func Verify(token string, key *rsa.PublicKey) error
secret: Vec<u8>
apiKey: process.env.OPENAI_API_KEY
api_key=settings.STRIPE_API_KEY
client = Client(api_key=api_key, timeout=30)
errors = {"password": "Password must be at least 12 characters"}
password: "Enter your password"
token_type: "Bearer"
grant_type=refresh_token&scope=offline_access
token_endpoint_auth_method: client_secret_basic
auth: mutual-tls-only
auth = "oauth2-proxy"
Auth: switched to passkeys in v2.3.0.
The next token is peeked, not consumed.
The lookahead token is end-of-file after an error.
The second pass is constant-folding-and-inlining.
Second pass: dead-code-elimination
render_pass = "shadow-map"
while token != "EOF":
if (token === "RIGHT_PAREN") break;
assert token.kind == "IDENTIFIER"
token = lexer.next()
token = tokens[i + 1]
token = Token(TokenKind.NUMBER, "1234")
token = TokenType.STRING_LITERAL
let token = self.peek()?;
Token::Ident(name) => parse_call(name),
tokens = ["NUMBER", "PLUS", "LEFT_PAREN", "STRING_LITERAL"]
keywords = ["async", "await", "nonlocal"]
tokenizer = "bert-base-uncased"
pad_token = "[PAD]"
bos_token = "<s>"
eos_token_id = 128001
max_new_tokens=1024
Tokens: 12,480 in and 1,932 out.
The token limit is 128000 for gpt-4o-2024-08-06.
Unexpected token: '}' at line 14
Unexpected token ILLEGAL in bundle.min.js:1:2048
TOKEN_TTL_SECONDS=86400
TOKEN_HEADER=X-Auth-Token
PASSWORD_MIN_LENGTH=12
PASSWORD_HASHER=argon2id-v19
PASSWORD_RESET_URL=https://example.com/reset
SECRET_BACKEND=aws-secrets-manager
SECRET_KEY_FILE=/run/secrets/django
API_KEY_HEADER="X-Api-Key"
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD="$(cat /run/secrets/db)"
DB_PASSWORD=$(op read op://prod/db/password)
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
password: "{{ vault_db_password }}"
password: <%= ENV["DB_PASSWORD"] %>
OPENAI_API_KEY=sk-...
STRIPE_SECRET_KEY=sk_test_xxxxxxxx
API_KEY=your-api-key-here
secretName: ingress-tls-2024
private_key = "~/.ssh/deploy"
id-token: write
persist-credentials: false
The cache key is user-id-and-locale.
key: npm-linux-node20
The partition key is tenant_id#created_at.
Run it with --password-file /etc/app/pw, or --token $CI_JOB_TOKEN.
""".splitlines()


@pytest.mark.parametrize("note", NOTES)
def test_an_ordinary_note_stays_as_written(note):
    assert redact(note) == (note, ())
