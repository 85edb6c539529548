/* What is wrong with the stacks or their names, and how to mend it. */
/* global formatCount, formatPercent, html */
/* exported FindingList */

/**
 * @typedef {Object} Finding
 * @property {string} cause
 * @property {string} object
 * @property {number} samples
 * @property {number} whole
 * @property {string} evidence
 * @property {string} fix To be pasted into a shell.
 */

/**
 * Where doctor could not examine a recording, the frames still carry their causes.
 * @param {StoredProfile} stored
 * @returns {Finding[]}
 */
function findingsOfFrames(stored) {
    const {contexts, frames, leaves, records} = stored;
    if (!frames.cause.some(Boolean))
        return [];
    const samples = new Float64Array(leaves.context.length);
    records.leaf.forEach((leaf, record) => samples[leaf] += records.samples[record]);
    const whole = samples.reduce((a, b) => a + b);
    /** By context, the nearest on the way to the root whose frame has a cause. */
    const nearest = new Int32Array(contexts.count);
    for (let at = 1; at < contexts.count; at++)
        nearest[at] = frames.cause[contexts.frame[at]] ? at : nearest[contexts.parent[at]];
    /** @type {Map<string, Finding & {lastLeaf: number}>} */
    const findings = new Map();
    leaves.context.forEach((context, leaf) => {
        for (let at = nearest[context]; at; at = nearest[contexts.parent[at]]) {
            const cause = stored.text(contexts.frame[at], "cause");
            const object = stored.text(contexts.frame[at], "object");
            const finding = findings.get(`${cause} ${object}`) || {cause, object, samples: 0, whole,
                evidence: stored.settings.causes[cause].advice, fix: "", lastLeaf: -1};
            findings.set(`${cause} ${object}`, finding);
            finding.samples += finding.lastLeaf === leaf ? 0 : samples[leaf];
            finding.lastLeaf = leaf;
        }
    });
    return [...findings.values()].sort((a, b) => b.samples - a.samples);
}

class FindingList {
    /** @param {Page} page */
    constructor({settings, stored}) {
        this.settings = settings;
        this.findings = settings.findings || findingsOfFrames(stored);
        this.sheet = html("div", {id: "findings", class: "sheet"});
        this.element = html("div", {class: "panel"}, this.sheet);
    }

    /** @param {Finding} finding */
    makeCard({cause, object, samples, whole, evidence, fix}) {
        const {summary} = this.settings.causes[cause];
        return html("article", {},
            html("div", {class: "amount"}, html("b", {}, formatPercent(samples, whole)),
                html("small", {}, `${formatCount(samples)} sample${samples === 1 ? "" : "s"}`)),
            html("div", {}, html("h2", {}, summary[0].toUpperCase() + summary.slice(1)),
                html("small", {}, [cause, object].filter(Boolean).join(" \u00b7 ")),
                html("div", {class: "evidence"}, evidence),
                ...fix.trim() ? [html("pre", {}, fix.trim())] : []));
    }

    update() {
        if (this.sheet.hasChildNodes())
            return;
        const note = this.settings.findings ?
            this.findings.length ? "Shares are of all the page's samples." : "Nothing is wrong." :
            "Run `reflame doctor` on a recording for its evidence, and for fixes to paste.";
        this.sheet.append(...this.findings.map(finding => this.makeCard(finding)),
            html("p", {}, note));
    }
}
