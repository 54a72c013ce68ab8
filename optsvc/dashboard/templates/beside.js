// Runs in optuna-dashboard's pages, before their own script, and says what they leave unsaid.
(() => {
  const isWritable = "writable" in document.currentScript.dataset
  const LEADING_COLUMNS = ["UserAttribute generation", "UserAttribute group"]
  const RENAME_WARNING = "Please note that the study_id will be changed"
  const RENAME_TRUTH = "A study of optsvc keeps its id, its trials and its workers. Any other is copied, and gets a new id."

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties)
  // On a phone the page is wider than the screen, so the bar is placed from the top left.
  const style = element("style", { textContent: `
    #optsvc { position: fixed; left: calc(100vw - 24px); top: calc(100dvh - 12px); translate: -100% -100%;
      z-index: 2000; width: max-content; max-width: min(28rem, 100vw - 60px);
      padding: 6px 12px; border-radius: 6px; background: #1b1f23; color: #fff; box-shadow: 0 0 0 1px #fff8;
      font: 14px/1.4 system-ui, sans-serif; overflow-wrap: anywhere }
    #optsvc a { margin-left: 12px; color: #9cd3ff }
    #optsvc p { margin: 6px 0; padding: 8px; background: #a33c00; cursor: pointer }
    #optsvc p:empty { display: none }
    @media (max-width: 900px) { #optsvc:has(p:not(:empty)) { top: calc(100dvh - 80px) } }
    main { padding-bottom: 48px }
    .optsvc-first { order: -1 }
    .optsvc-first div p { max-width: max(20rem, 100vw - 560px) }
    .optsvc-trials, .optsvc-trials :is(thead, tbody, tr) { display: grid !important }
    .optsvc-trials :is(thead, tbody, tr) { grid-column: 1 / -1; grid-template-columns: subgrid }
    .optsvc-trials td { white-space: nowrap }
    .optsvc-trials tr > * { align-content: center }
    .optsvc-trials tr > :first-child { order: -2 }` })
  const columnOrder = element("style")
  const refusal = element("p", { role: "alert", onclick: () => refusal.replaceChildren() })
  const bar = element("aside", { id: "optsvc" })
  bar.append(refusal, isWritable ? "Writable" : "Read-only",
    element("a", { href: "/", textContent: "Overview" }),
    element("a", { href: "/comparisons", textContent: "Comparisons" }))
  document.head.append(style, columnOrder)
  document.body.append(bar)

  // The page adds new trials to those that it has, so it must start again for another study.
  const studies = new Map()
  async function watchStudy(path, answer) {
    const identity = answer.headers.get("X-Study-Identity"), known = studies.get(path)
    if (known && answer.status < 500 && answer.status !== 401 && identity !== known.identity) {
      const page = location.pathname.split("/")[4] ?? ""
      location.replace(`/study?${new URLSearchParams({ name: known.name, page })}`)
      return new Promise(() => {})
    }
    if (identity) studies.set(path, { identity, name: decodeURIComponent(answer.headers.get("X-Study-Name")) })
    return answer
  }

  let lastWrite = ""
  async function watchWrite(path, answer) {
    lastWrite = path
    const { reason } = answer.ok ? {} : await answer.clone().json().catch(() => ({}))
    refusal.textContent = answer.ok ? "" : `Refused: ${reason ?? answer.statusText}`
    // The page parses every answer as JSON, and would report an empty success as a failure.
    return answer.status === 204 ? new Response("{}") : answer
  }

  const send = window.fetch
  window.fetch = async (address, options) => {
    const answer = await send(address, options), path = new URL(address.url ?? address, location.origin).pathname
    if ((options?.method ?? "GET") !== "GET") return watchWrite(path, answer)
    return /^\/api\/studies\/\d+$/.test(path) ? watchStudy(path, answer) : answer
  }

  function reword(node, start, text) {
    const found = [...(node?.childNodes ?? [])].find((child) => child.data?.startsWith(start))
    if (found) found.data = text
  }

  // By style alone, since the elements belong to React.
  function moveColumns() {
    const name = (cell) => document.createTreeWalker(cell, NodeFilter.SHOW_TEXT).nextNode()?.data
    const headers = [...document.querySelectorAll("main thead th")]
    const moved = headers.filter((cell) => LEADING_COLUMNS.includes(name(cell)))
    moved[0]?.closest("table").classList.add("optsvc-trials")
    const rules = moved.length === 0 ? "" : `
      .optsvc-trials { grid-template-columns: repeat(${moved[0].parentElement.cells.length}, auto) }
      ${moved.map((cell) => `.optsvc-trials tr > :nth-child(${cell.cellIndex + 1})`)} { order: -1 }`
    if (columnOrder.textContent !== rules) columnOrder.textContent = rules
  }

  function amend() {
    for (const message of document.querySelectorAll("#notistack-snackbar:not(.optsvc-seen)")) {
      message.classList.add("optsvc-seen")
      if (lastWrite.endsWith("/rename")) reword(message, "Success to delete", "Renamed the study")
    }
    for (const line of document.querySelectorAll("[role=dialog] p")) reword(line, RENAME_WARNING, RENAME_TRUTH)
    for (const label of document.querySelectorAll("main div > p:first-child:not(:only-child)")) {
      if (label.textContent === "User Attributes") label.parentElement.classList.add("optsvc-first")
    }
    moveColumns()
  }
  new MutationObserver(amend).observe(document.body, { childList: true, subtree: true })
})()
