// Pillbox: shows the agent what this project remembers. Written by `pillbox setup opencode`.
// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { spawn } from "node:child_process"

const TIME_LIMIT_MS = 10_000
const POLL_MS = 100
const ACTS = new Set(["bash", "shell", "edit", "multiedit", "write", "patch", "apply_patch"])

// Resolves to what the hook printed, or to "" if Pillbox is missing, fails or takes too long.
function runHook(event, payload) {
  return new Promise((resolve) => {
    const child = spawn("pillbox", ["hook", "opencode", event], {
      cwd: payload.cwd,
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
    })
    const timer = setTimeout(() => {
      child.kill("SIGKILL")
      resolve("")
    }, TIME_LIMIT_MS)
    const finish = (text) => {
      clearTimeout(timer)
      resolve(text)
    }
    const chunks = []
    child.on("error", () => finish(""))
    child.on("close", (code) => finish(code === 0 ? Buffer.concat(chunks).toString().trim() : ""))
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    // The hook may exit without reading, as it does when recall is turned off.
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  }).catch(() => "")
}

// What both versions ask of Pillbox. `getSession` resolves to OpenCode's record of a session.
function recall(directory, getSession) {
  const sessions = new Map()
  const startTexts = new Map()

  async function ask(event, input, output) {
    const { sessionID } = input
    if (!sessions.has(sessionID)) sessions.set(sessionID, await getSession(sessionID).catch(() => undefined))
    return runHook(event, { cwd: directory, parentID: sessions.get(sessionID)?.parentID, input, output })
  }

  // OpenCode builds the system prompt anew for each request. The same text each time keeps the model's cache valid.
  function start(sessionID) {
    if (!startTexts.has(sessionID)) startTexts.set(sessionID, ask("system.transform", { sessionID }))
    return startTexts.get(sessionID)
  }

  return {
    start,
    compacted(sessionID) {
      if (startTexts.has(sessionID)) startTexts.set(sessionID, ask("session.compacted", { sessionID }))
    },
    deleted(sessionID) {
      sessions.delete(sessionID)
      startTexts.delete(sessionID)
    },
    async prompt(sessionID, parts) {
      // The start goes first, so that a pill which it shows is not shown again for the prompt.
      await start(sessionID)
      return ask("chat.message", { sessionID }, { parts })
    },
    // An error keeps the call from running, and its message goes to the model.
    async beforeTool(sessionID, tool, args) {
      if (!ACTS.has(tool)) return
      const reason = await ask("tool.execute.before", { sessionID, tool }, { args })
      // Another program of that name must not block every call.
      if (reason.startsWith("Pillbox held")) throw new Error(reason)
    },
    afterTool(sessionID, tool, args, { output, metadata, isError }) {
      const result = { output, metadata: { exit: metadata?.exit }, isError }
      return ask("tool.execute.after", { sessionID, tool, args }, result)
    },
  }
}

function textOf(parts) {
  return parts.map((part) => part.text ?? "").join("\n")
}

async function server({ client, directory }) {
  const pillbox = recall(directory, async (id) => (await client.session.get({ path: { id } })).data)

  return {
    event: async ({ event }) => {
      if (event.type === "session.compacted") pillbox.compacted(event.properties.sessionID)
      if (event.type === "session.deleted") pillbox.deleted(event.properties.info?.id)
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await pillbox.start(sessionID))
      // Each entry becomes a system message, and strict back ends refuse a second one.
      if (text) system.push([...system.splice(-1), text].join("\n\n"))
    },

    "chat.message": async ({ sessionID }, output) => {
      const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await pillbox.prompt(sessionID, typed)
      if (!text) return
      // Parts are ordered by their ids, and this one sorts just after the last.
      const messageID = output.message.id
      const id = `${output.parts.at(-1)?.id ?? `prt_${messageID}`}pillbox`
      output.parts.push({ id, sessionID, messageID, type: "text", text, synthetic: true })
    },

    "tool.execute.before": ({ sessionID, tool }, output) => pillbox.beforeTool(sessionID, tool, output?.args),

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!result) return
      // An MCP tool's result has `content` in place of `output`.
      const hasParts = typeof result.output !== "string" && Array.isArray(result.content)
      const output = hasParts ? textOf(result.content) : result.output
      const text = await pillbox.afterTool(sessionID, tool, args, { ...result, output })
      if (!text) return
      if (hasParts) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },
  }
}

// OpenCode 2 sends its first request without the tools of a server that is still starting.
async function waitForTools(context) {
  for (let waited = 0; waited < TIME_LIMIT_MS; waited += POLL_MS) {
    const servers = await context.mcp.list()
    const status = servers.data.find(({ name }) => name === "pillbox")?.status.status
    if (status !== "pending" && status !== "connected") return
    if ((await context.tool.list()).some(({ id }) => id.startsWith("pillbox_"))) return
    await new Promise((resolve) => setTimeout(resolve, POLL_MS))
  }
}

async function setup(context) {
  // OpenCode 1 may call this too, without these hooks.
  if (!context.session?.hook) return
  const pillbox = recall(context.location.directory, async (sessionID) => context.session.get({ sessionID }))
  let toolsReady

  // In Code Mode, the model sees only as many of a server's tools as fit in a short list.
  await context.mcp.transform((servers) => {
    if (!servers.get("pillbox")) return
    servers.update("pillbox", (entry) => {
      entry.codemode ??= false
    })
  })

  await context.session.hook("prompt", async (event) => {
    toolsReady ??= waitForTools(context).catch(() => {})
    const text = await pillbox.prompt(event.sessionID, [{ type: "text", text: event.prompt.text }])
    // Metadata is saved with the message, and does not pass for something that the user typed.
    if (text) event.metadata = { ...event.metadata, pillbox: text }
    await toolsReady
  })

  await context.session.hook("context", async ({ sessionID, system, messages }) => {
    const text = await pillbox.start(sessionID)
    if (text) system.push({ type: "text", text })
    for (const [place, message] of messages.entries()) {
      const recalled = message.metadata?.pillbox
      if (recalled) messages[place] = { ...message, content: [...message.content, { type: "text", text: recalled }] }
    }
  })

  await context.tool.hook("execute.before", ({ sessionID, tool, input }) => pillbox.beforeTool(sessionID, tool, input))

  await context.tool.hook("execute.after", async (event) => {
    if (event.status !== "completed") return
    const { content = [], metadata } = event.result
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content
    const text = await pillbox.afterTool(event.sessionID, event.tool, event.input, { output: textOf(parts), metadata })
    if (text) event.result = { ...event.result, content: [...parts, { type: "text", text }] }
  })

  const unloading = new AbortController()
  async function followSessions() {
    for await (const { type, data } of context.event.subscribe({ signal: unloading.signal })) {
      if (type === "session.compaction.ended") pillbox.compacted(data.sessionID)
      if (type === "session.deleted") pillbox.deleted(data.sessionID)
    }
  }
  followSessions().catch(() => {})
  return () => unloading.abort()
}

export default { id: "pillbox", server, setup }
