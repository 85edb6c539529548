/* The page. Each change of the view derives the selection, the profile and the chosen function
 * anew, where they differ, and then brings the parts that are in sight up to date. */
/* global CallTree, Columns, FindingList, FunctionCalls, FunctionIndex, FunctionTable, GapTable */
/* global GRAPH_HELP, GraphPanel, Heading, Inspector, NO_FUNCTION, SampleSelection */
/* global StoredProfile, Threads, Timeline, ViewState, Viewer, Widgets */
/* global CodePanel, graphDefaults, handleKey, html, shortName, svg */

/**
 * What render/html/html.c writes.
 * @typedef {Settings & {findings?: Finding[], whyNoTimes: string, isPrecise: boolean}}
 *     PageSettings
 */

/** @type {ViewChoices} */
const PAGE_CHOICES = {
    tab: ["graph", "chart", "functions", "code", "gaps", "findings"],
    timeline: ["lanes", "heat"],
    compare: ["off", "rest"],
    names: ["short", "full"],
};

/** With more names than this, a tower for each is too thin to read, so they start out merged. */
const MAX_THREAD_NAMES_APART = 32;

const PAGE_HELP = [
    ["1 \u2026 9", "Go to a tab"],
    ["\u2190 \u2192", "In the lanes: move the range. With Shift, its end"],
    ["\u2191 \u2193 Enter", "In the lanes: go to a thread, and choose it"],
    ["+ -", "In the lanes: zoom, as Ctrl+wheel does"],
    ["d", "Compare the selection with the rest"],
];

class Page {
    /**
     * @param {Columns} columns
     * @param {PageSettings} settings
     */
    constructor(columns, settings) {
        this.settings = settings;
        this.stored = new StoredProfile(columns, settings);
        this.threads = new Threads(this.stored);
        this.inputNames = columns.texts("input.name");
        const threadNames = new Set(this.stored.threads.map(thread => thread.roots[1]));
        this.state = new ViewState({
            ...graphDefaults(settings),
            ...Object.fromEntries(Object.entries(PAGE_CHOICES).map(([key, all]) => [key, all[0]])),
            event: columns.texts("profile.default_event")[0] || this.stored.events[0].name,
            roots: threadNames.size > MAX_THREAD_NAMES_APART ? "hide" : "show",
            time: "", threads: "", window: "", function: "", object: "", chart: "", line: "",
            sort: "total",
        }, PAGE_CHOICES, () => this.draw());
        this.callTree = new CallTree(this.stored, this.state.view);
        this.functions = new FunctionIndex(this.callTree);
        this.selection = new SampleSelection(this.threads, this.state.view);
        this.profile = this.selection.profile(this.callTree);
        /** @type {FunctionCalls | null} The chosen function. */
        this.calls = null;

        this.viewer = new Viewer(this.state, this.profile);
        this.widgets = new Widgets(this.state);
        this.heading = new Heading(this.state, settings, [...GRAPH_HELP, ...PAGE_HELP], () => {});
        this.timeline = new Timeline(this);
        this.inspector = new Inspector(this);
        this.tabs = this.makeTabs();
    }

    /** @returns {{id: string, label: string, panel: {element: HTMLElement, update(): void}}[]} */
    makeTabs() {
        const graphs = new GraphPanel(this);
        const findings = new FindingList(this);
        const {length} = findings.findings;
        const code = document.getElementById("code")?.textContent;
        const {hasTimes} = this.threads;
        return [
            {id: "graph", label: "Flame graph", panel: graphs},
            ...hasTimes ? [{id: "chart", label: "Flame chart", panel: graphs}] : [],
            {id: "functions", label: "Functions", panel: new FunctionTable(this)},
            ...code ? [{id: "code", label: "Code", panel: new CodePanel(this, code)}] : [],
            ...hasTimes ? [{id: "gaps", label: "Gaps", panel: new GapTable(this)}] : [],
            {id: "findings", label: length ? `Findings (${length})` : "Findings", panel: findings},
        ];
    }

    /** @returns {string} The tab that is in sight. */
    tab() {
        return (this.tabs.find(({id}) => id === this.state.view.tab) || this.tabs[0]).id;
    }

    /** @param {HTMLElement} root */
    start(root) {
        const {settings, widgets} = this;
        document.title = settings.subtitle || settings.title !== "Profile" ? settings.title :
            `${this.inputNames[0].replace(/.*\//, "")} \u2013 reflame`;
        root.style.fontFamily = settings.fontFamily;
        const switches = widgets.frameSwitches(this.stored);
        const names = this.functions.frames.map((_, id) => this.functions.name(id));
        if (names.some(name => shortName(name) !== name)) {
            switches.append(widgets.toggle("names",
                ["full", "Long names", "Show template arguments and directories in lists"]));
        }
        root.replaceChildren(makeHatchPattern(), this.heading.element, this.timeline.element,
            html("nav", {}, widgets.choice("tab", this.tabs.map(({id, label}, at) =>
                [id, label, `${label} (${at + 1})`]), undefined, () => this.tab()), switches),
            html("main", {}, ...new Set(this.tabs.map(({panel}) => panel.element)),
                this.inspector.element),
            this.viewer.tooltip.element);
        window.addEventListener("keydown", event => {
            if (this.heading.handleKey(event) || this.handleKey(event))
                event.preventDefault();
        });
        window.addEventListener("resize", () => this.draw());
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
        this.draw();
    }

    derive() {
        const {view} = this.state;
        const callTree = CallTree.forView(this.callTree, this.stored, view);
        const selection = new SampleSelection(this.threads, view);
        if (callTree !== this.callTree)
            this.functions = new FunctionIndex(callTree);
        if (callTree !== this.callTree || selection.key !== this.selection.key)
            this.profile = selection.profile(callTree);
        this.callTree = callTree;
        this.selection = selection;
        const chosen = this.functions.chosen(view);
        if (this.calls?.id !== chosen || this.calls.index !== this.functions)
            this.calls = chosen === NO_FUNCTION ? null : new FunctionCalls(this.functions, chosen);
    }

    draw() {
        this.derive();
        const [{panel}] = this.tabs.filter(({id}) => id === this.tab());
        for (const other of this.tabs)
            other.panel.element.hidden = other.panel !== panel;
        this.viewer.tooltip.hide();
        this.heading.update();
        this.widgets.update();
        this.inspector.update();
        this.timeline.update();
        panel.update();
    }

    /** Threads differ in their root frames, which would make every frame new, so those go. */
    toggleComparison() {
        const {chosenLanes, isCompared, isPartial} = this.selection;
        if (isCompared) {
            this.state.change({compare: "off"});
        } else if (isPartial) {
            this.state.change({compare: "rest",
                tab: this.tab() === "functions" ? "functions" : "graph",
                ...chosenLanes.size ? {roots: "hide"} : {}});
        }
    }

    /** What Esc undoes, once the graph has nothing more to undo. */
    retreat() {
        const {view} = this.state;
        /** @type {View[]} */
        const steps = [{search: ""}, {function: "", object: ""}, {compare: "off"}, {time: ""},
            {threads: ""}, {window: ""}];
        this.state.change(
            steps.find(step => Object.keys(step).some(key => step[key] !== view[key])) || {});
    }

    /**
     * @param {KeyboardEvent} event
     * @returns {boolean} Whether the key was one of ours.
     */
    handleKey(event) {
        const {key, target} = event;
        const {timeline: {lanes}, viewer} = this;
        const showsGraph = !viewer.element.hidden;
        const isModified = event.ctrlKey || event.metaKey || event.altKey;
        const isTyped = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
        if (isTyped && target !== viewer.controls.searchBox)
            return false;
        if (isTyped || isModified)
            return showsGraph && handleKey(viewer, event);
        if (lanes && target instanceof Node && lanes.element.contains(target) &&
            lanes.handleKey(event))
            return true;
        if (this.tabs[Number(key) - 1])
            this.state.change({tab: this.tabs[Number(key) - 1].id});
        else if (key === "d")
            this.toggleComparison();
        else if (key === "Escape" && !(showsGraph && (viewer.view.zoom || viewer.view.callers)))
            this.retreat();
        else if (key === "/" && this.tab() === "functions")
            document.getElementById("filter")?.focus();
        else
            return showsGraph && handleKey(viewer, event);
        return true;
    }
}

/** What missing frames are painted with. render/svg/picture.c writes the same into the SVG. */
function makeHatchPattern() {
    return svg("svg", {class: "patterns"}, svg("pattern", {id: "reflame-hatch", width: 6, height: 6,
        patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)"},
    svg("rect", {class: "unstriped", width: 6, height: 6, fill: "#ebecee"}),
    svg("rect", {class: "stripe", width: 2, height: 6, fill: "#c3c5c9"})));
}

/** @param {string} id */
function elementById(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

try {
    new Page(new Columns(elementById("profile").textContent || ""),
        JSON.parse(elementById("settings").textContent || "")).start(elementById("page"));
} catch (error) {
    elementById("page").replaceChildren(html("p", {id: "failure"},
        `This page cannot show its profile (${error}). Was the file copied whole?`));
    throw error;
}
