/* Numbers and names as text, worded as in the picture and in reflame's tables. */
/* global html */
/* exported formatCount, formatDuration, formatPercent, formatSeconds, formatWeight */
/* exported shorten, withoutDirectory, withoutTemplateArguments, LabelFitter */

const ELLIPSIS = "\u2026";

/** @param {number} count */
function formatCount(count) {
    return BigInt(Math.round(count)).toString().replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatPercent(part, whole) {
    const percent = whole ? 100 * part / whole : 0;
    return percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
}

/** @param {number} amount In nanoseconds. */
function formatDuration(amount) {
    const units = ["ns", "us", "ms", "s"];
    let unit = 0;
    for (; amount >= 999.5 && unit + 1 < units.length; unit++)
        amount /= 1000;
    const isWhole = unit === 0 && Number.isInteger(amount);
    const decimals = isWhole || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    return `${amount.toFixed(decimals)} ${units[unit]}`;
}

/**
 * A time as `--time` takes it: seconds, to the microsecond, with no trailing zeros.
 * @param {number} time In nanoseconds.
 */
function formatSeconds(time) {
    return String(Math.floor(time / 1000) / 1e6);
}

/**
 * @param {number} weight
 * @param {number} decimals
 * @param {string} unit
 */
function formatWeight(weight, decimals, unit) {
    const scale = 10 ** decimals;
    if (unit === "ns")
        return formatDuration(weight / scale);
    const fraction = String(weight % scale).padStart(decimals, "0").replace(/0+$/, "");
    const number = formatCount(Math.floor(weight / scale)) + (fraction && `.${fraction}`);
    return `${number} ${number === "1" && unit === "samples" ? "sample" : unit}`.trim();
}

/**
 * @param {string} text
 * @param {number} length
 */
function shorten(text, length) {
    if (text.length <= length)
        return text;
    return text.slice(0, length).replace(/[\ud800-\udbff]$/, "") + ELLIPSIS;
}

/**
 * "ns::Vec<int>::push" as "ns::Vec<...>::push", or as it is if its brackets do not pair.
 * @param {string} name
 */
function withoutTemplateArguments(name) {
    let result = "";
    let depth = 0;
    for (const character of name) {
        if (character === ">" && --depth < 0)
            return name;
        if (depth === 0)
            result += character;
        if (character === "<" && depth++ === 0)
            result += ELLIPSIS;
    }
    return depth ? name : result;
}

/**
 * "py::run:/srv/app/main.py" as "py::run:main.py". Runtimes put a script's path after its name.
 * @param {string} name
 */
function withoutDirectory(name) {
    const start = name.search(/[: ]\//) + 1;
    return start ? name.slice(0, start) + name.slice(name.lastIndexOf("/") + 1) : name;
}

/** Shortens names to fit their boxes. The rules are those of render/svg/label.c. */
class LabelFitter {
    /** @param {string} font */
    constructor(font) {
        this.context = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
        this.context.font = font;
        /** @type {Map<string, number>} */
        this.widths = new Map();
    }

    /** @param {string} character */
    widthOf(character) {
        let width = this.widths.get(character);
        if (width === undefined)
            this.widths.set(character, width = this.context.measureText(character).width);
        return width;
    }

    /**
     * The length of the longest start of the text that fits.
     * @param {string} text
     * @param {number} room
     */
    fitting(text, room) {
        let length = 0;
        for (const character of text) {
            room -= this.widthOf(character);
            if (room < 0)
                break;
            length += character.length;
        }
        return length;
    }

    /**
     * Gives up a script's directory and template arguments first, then scopes from the left, then
     * the end of the name.
     * @param {string} name
     * @param {number} room
     */
    fit(name, room) {
        if (this.fitting(name, room) === name.length)
            return name;
        let text = withoutDirectory(shorten(name, 4096));
        if (this.fitting(text, room) < text.length)
            text = withoutTemplateArguments(text);
        while (this.fitting(text, room) < text.length) {
            const scope = /::|\/(?=.*\.)/.exec(text);
            if (!scope) {
                const length = this.fitting(text, room - this.widthOf(ELLIPSIS));
                return length < 2 ? "" : text.slice(0, length) + ELLIPSIS;
            }
            text = text.slice(scope.index + scope[0].length);
        }
        return text;
    }
}
