// Asks for the page again every few seconds, and replaces the sections that have changed.
const PAUSE = 2000, PATIENCE = 30000
const sections = (page) => [...page.querySelectorAll("[data-live]")]
const served = new Map(sections(document).map((section) => [section.id, section.innerHTML]))
const stale = document.getElementById("stale")
let answeredAt = new Date(), picked = null

function showPicked() {
  for (const panel of document.querySelectorAll("article")) {
    const parts = [...panel.querySelectorAll("[data-sampler]")]
    const hasIt = parts.some((part) => part.dataset.sampler === picked)
    for (const part of parts) {
      part.classList.toggle("picked", part.dataset.sampler === picked)
      part.classList.toggle("faded", hasIt && part.dataset.sampler !== picked)
    }
  }
}

function replace(section) {
  const old = document.getElementById(section.id), selection = getSelection()
  const isBeingCopied = !selection.isCollapsed && selection.containsNode(old, true)
  if (served.get(section.id) === section.innerHTML || isBeingCopied) return
  served.set(section.id, section.innerHTML)
  const controls = (within) => [...within.querySelectorAll("a, button, .sideways")]
  const focused = controls(old).indexOf(document.activeElement)
  const scrolled = old.querySelector(".sideways")?.scrollLeft
  old.replaceWith(section)
  section.querySelector(".sideways")?.scrollTo(scrolled ?? 0, 0)
  controls(section)[focused]?.focus({ preventScroll: true })
}

async function refresh() {
  const address = location.origin + location.pathname + location.search
  const answer = await fetch(address, { signal: AbortSignal.timeout(PATIENCE) })
  const page = new DOMParser().parseFromString(await answer.text(), "text/html")
  if (answer.status >= 500 || answer.status === 401) {
    return page.getElementById("reason")?.textContent ?? `The dashboard answers ${answer.status}.`
  }
  if (page.querySelector("main")?.id !== document.querySelector("main").id) location.reload()
  else sections(page).forEach(replace)
  showPicked()
  answeredAt = new Date()
}

async function poll() {
  if (!document.hidden) {
    const trouble = await refresh().catch(() => "The dashboard does not answer.")
    stale.hidden = !trouble
    stale.textContent = trouble ? `${trouble} This page is from ${answeredAt.toLocaleTimeString()}.` : ""
  }
  setTimeout(poll, PAUSE)
}

document.addEventListener("click", (event) => {
  const sampler = event.target.closest("tr[data-sampler]")?.dataset.sampler
  if (sampler === undefined) return
  picked = picked === sampler ? null : sampler
  showPicked()
})
setTimeout(poll, PAUSE)
