/* Puts the viewer in place of the picture. This runs before the browser has parsed the picture,
 * which so is never laid out. If anything fails, the picture is shown after all. */
/* global Columns, Profile, Viewer, svg */

/**
 * What render/svg/viewer.c writes.
 * @typedef {Object} Settings
 * @property {string} title
 * @property {string} subtitle
 * @property {string[]} facts
 * @property {string} [countName]
 * @property {string} plainUnit For an event that has none.
 * @property {string} nameType
 * @property {string} fontFamily
 * @property {number} fontSize
 * @property {number} frameHeight
 * @property {number} minWidth
 * @property {boolean} minWidthIsPercent
 * @property {boolean} inverted
 * @property {boolean} reverse
 * @property {boolean} hasOwnBackground
 * @property {number} shades A paint is its ramp times this, plus its shade.
 * @property {number} rootPaint
 * @property {LegendEntry[]} legend
 * @property {Object<string, string>} kinds Wording, by stored name.
 * @property {Object<string, string>} methods
 * @property {Object<string, string>} causes
 * @property {ComparisonSettings} [comparison]
 */

/**
 * Bit n of `ramps` is set if it stands for the frames of ramp n.
 * @typedef {{label: string, style: string, paint: number, ramps: number}} LegendEntry
 */

/**
 * @typedef {Object} ComparisonSettings
 * @property {boolean} normalized
 * @property {number} samplesBefore
 * @property {number} samplesAfter
 * @property {string} unitBefore
 * @property {string} unitAfter
 * @property {number} deviations
 * @property {number} morePaint
 * @property {number} lessPaint
 * @property {number} samePaint
 */

const DARK_QUERY = "(prefers-color-scheme: dark)";

/** The dark styles are inside a media rule, whose condition a choice overrides. */
class Theme {
    constructor() {
        this.conditions = Array.from(document.styleSheets[0].cssRules).flatMap(rule =>
            rule instanceof CSSMediaRule && rule.media.mediaText === DARK_QUERY ?
                [rule.media] : []);
        this.query = DARK_QUERY;
    }

    /** @param {View["theme"]} theme */
    set(theme) {
        const query = {system: DARK_QUERY, dark: "all", light: "not all"}[theme];
        for (const condition of query === this.query ? [] : this.conditions)
            condition.mediaText = query;
        this.query = query;
    }

    isDark() {
        return matchMedia(this.query).matches;
    }
}

/** @param {Element} root */
function startViewer(root) {
    /** @param {string} name */
    const textOf = name => root.getElementsByTagNameNS("urn:reflame", name)[0].textContent || "";
    /** @type {Settings} */
    const settings = JSON.parse(textOf("settings"));
    const profile = new Profile(new Columns(textOf("profile")), settings);
    const viewer = new Viewer(settings, profile, new Theme());
    const frame = svg("foreignObject", {width: "100%", height: "100%"}, viewer.element);
    root.append(frame);
    try {
        viewer.start();
    } catch (error) {
        frame.remove();
        throw error;
    }
}

// Pasted into an HTML page, the graph stays a picture: the window is not its own.
if (document.documentElement.classList.contains("reflame")) {
    const root = document.documentElement;
    const viewBox = root.getAttribute("viewBox") || "";
    root.classList.add("live");
    root.removeAttribute("viewBox");
    try {
        startViewer(root);
    } catch (error) {
        root.classList.remove("live");
        root.setAttribute("viewBox", viewBox);
        throw error;
    }
}
