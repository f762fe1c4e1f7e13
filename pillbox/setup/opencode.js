// Pillbox: shows the agent what this project remembers. Written by `pillbox setup opencode`.
import { spawn } from "node:child_process"

const TIME_LIMIT_MS = 10_000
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

export const Pillbox = async ({ client, directory }) => {
  const parents = new Map()
  const startTexts = new Map()

  async function parentOf(sessionID) {
    if (!parents.has(sessionID)) {
      try {
        parents.set(sessionID, (await client.session.get({ path: { id: sessionID } })).data.parentID)
      } catch {
        parents.set(sessionID, undefined)
      }
    }
    return parents.get(sessionID)
  }

  async function ask(event, input, output) {
    return runHook(event, { cwd: directory, parentID: await parentOf(input.sessionID), input, output })
  }

  // OpenCode builds the system prompt anew for each request. The same text each time keeps the model's cache valid.
  function startText(sessionID) {
    if (!startTexts.has(sessionID)) startTexts.set(sessionID, ask("system.transform", { sessionID }))
    return startTexts.get(sessionID)
  }

  return {
    event: async ({ event }) => {
      const { sessionID, info } = event.properties ?? {}
      if (event.type === "session.created") parents.set(info?.id, info?.parentID)
      if (event.type === "session.compacted") startTexts.set(sessionID, ask(event.type, { sessionID }))
      if (event.type === "session.deleted") {
        parents.delete(info?.id)
        startTexts.delete(info?.id)
      }
    },

    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = sessionID && (await startText(sessionID))
      if (text) output.system.push(text)
    },

    "chat.message": async ({ sessionID }, output) => {
      // The start goes first, so that a pill which it shows is not shown again for the prompt.
      await startText(sessionID)
      const parts = output.parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await ask("chat.message", { sessionID }, { parts })
      if (!text) return
      // Parts are ordered by their ids, and this one sorts just after the last.
      const messageID = output.message.id
      const id = `${output.parts.at(-1)?.id ?? `prt_${messageID}`}pillbox`
      output.parts.push({ id, sessionID, messageID, type: "text", text, synthetic: true })
    },

    // An error keeps the call from running, and its message goes to the model.
    "tool.execute.before": async (input, output) => {
      if (!ACTS.has(input.tool)) return
      const reason = await ask("tool.execute.before", input, { args: output?.args })
      // Another program of that name must not block every call.
      if (reason.startsWith("Pillbox held")) throw new Error(reason)
    },

    "tool.execute.after": async (input, output) => {
      if (!output) return
      const result = { output: output.output, metadata: { exit: output.metadata?.exit }, isError: output.isError }
      const text = await ask("tool.execute.after", input, result)
      if (!text) return
      // An MCP tool's result has `content` in place of `output`.
      if (typeof output.output === "string") output.output += `\n\n${text}`
      else if (Array.isArray(output.content)) output.content.push({ type: "text", text })
    },
  }
}
