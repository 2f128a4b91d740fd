/* A controller for the task {{ task }}, written by esmac {{ version }}. C99, with no library and no allocation.
 *
 * Call {{ prefix }}_reset once, and then {{ prefix }}_step {{ rate ~ " times a second" if rate else "for each control step" }}.
 * Each output runs from -1 to 1. {{ limits }}
{% if locked_steps %}
 * The task keeps the robot still for the first {{ locked_steps }} steps: ignore their outputs.
{% endif %}
 * To call it from another C or C++ file, include it there with ESMAC_DECLARATIONS_ONLY{{ " or " ~ PREFIX ~ "_DECLARATIONS_ONLY" if PREFIX != "ESMAC" else "" }} defined.
 */

#ifdef __cplusplus
extern "C" {
#endif

enum {{ prefix }}_input {
{% for input in inputs %}
    {{ input }},
{% endfor %}
    {{ PREFIX }}_INPUTS
};

enum {{ prefix }}_output { {{ outputs | join(", ") }}, {{ PREFIX }}_OUTPUTS };

enum {{ prefix }}_state {
{% for state in states %}
    {{ state.constant }},{% if state.behaviour %} /* {{ state.behaviour }} */{% endif %}

{% endfor %}
    {{ PREFIX }}_STATES
};

struct {{ prefix }}_machine {
    enum {{ prefix }}_state state;
    float steps_in_state;
{% if luck %}
    unsigned long luck[4];
{% endif %}
};

/* As in the controller file. */
extern const char *const {{ prefix }}_state_names[{{ PREFIX }}_STATES];

void {{ prefix }}_reset(struct {{ prefix }}_machine *machine);

/* Takes at most one transition, and then computes the outputs in the new state, which it returns. */
enum {{ prefix }}_state {{ prefix }}_step(struct {{ prefix }}_machine *machine, const float in[{{ PREFIX }}_INPUTS], float out[{{ PREFIX }}_OUTPUTS]);

#ifdef __cplusplus
}
#endif

#ifndef ESMAC_DECLARATIONS_ONLY
{% if PREFIX != "ESMAC" %}
#ifndef {{ PREFIX }}_DECLARATIONS_ONLY
{% endif %}

const char *const {{ prefix }}_state_names[{{ PREFIX }}_STATES] = { {{ states | map(attribute="name") | join(", ") }} };

/* tanh, within 2e-6. A sum that is not a number gives 0. */
static float {{ prefix }}_squash(float sum)
{
    float size = sum < 0.0f ? -sum : sum, x, decay, scale = 1.0f;
    if (!(size < 9.0f)) return sum > 0.0f ? 1.0f : sum < 0.0f ? -1.0f : 0.0f;
    for (x = -2.0f * size; x < -0.35f; x += 0.69314718f) scale *= 0.5f;
    decay = scale * (1.0f + x * (1.0f + x / 2 * (1.0f + x / 3 * (1.0f + x / 4 * (1.0f + x / 5 * (1.0f + x / 6))))));
    size = (1.0f - decay) / (1.0f + decay);
    return sum < 0.0f ? -size : size;
}
{% for name, first, next in [
    ["max", "values[0]", "values[i] > result ? values[i] : result"],
    ["min", "values[0]", "values[i] < result ? values[i] : result"],
    ["mean", "values[0]", "result + values[i]"],
    ["square", "values[0] * values[0]", "result + values[i] * values[i]"],
] if name ~ "_of(" in tests %}

static float {{ prefix }}_{{ name }}_of(const float *values, int count)
{
    float result = {{ first }};
    for (int i = 1; i < count; i++) result = {{ next }};
    return result{{ " / (float)count" if name == "mean" else "" }};
}
{% endfor %}
{% if "is_near(" in tests %}

static int {{ prefix }}_is_near(float reading, float value)
{
    float gap = reading - value;
    return -{{ equal_within }} < gap && gap < {{ equal_within }};
}
{% endif %}
{% if luck %}

/* From 0 to 1, by xoshiro128+. */
static float {{ prefix }}_draw(unsigned long s[4])
{
    const unsigned long word = 0xffffffffUL, bits = (s[0] + s[3]) & word, shifted = (s[1] << 9) & word;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = ((s[3] << 11) | (s[3] >> 21)) & word;
    return ((float)(bits >> 16) + 0.5f) / 65536.0f;
}
{% endif %}

void {{ prefix }}_reset(struct {{ prefix }}_machine *machine)
{
    machine->state = {{ start }};
    machine->steps_in_state = 0.0f;
{% for word in luck or [] %}
    machine->luck[{{ loop.index0 }}] = {{ word }}UL;
{% endfor %}
}

static enum {{ prefix }}_state {{ prefix }}_next_state(struct {{ prefix }}_machine *machine, const float *in)
{
{% if luck %}
    const float luck = {{ prefix }}_draw(machine->luck);
    (void)luck;
{% endif %}
    (void)in;
    switch (machine->state) {
{% for state in states if state.transitions or state.choices %}
    case {{ state.constant }}: {
{% if state.choices %}
        enum {{ prefix }}_state winner = {{ state.choices[0].to }};
        float highest = {{ state.choices[0].sum }};
{% for choice in state.choices[1:] %}
        const float vote{{ loop.index }} = {{ choice.sum }};
        if (vote{{ loop.index }} > highest) { highest = vote{{ loop.index }}; winner = {{ choice.to }}; }
{% endfor %}
        (void)highest;
        return winner;
{% elif luck %}
        enum {{ prefix }}_state open[{{ state.transitions | length }}];
        int count = 0;
{% for transition in state.transitions %}
        /* {{ transition.text }} */
        if ({{ transition.test }}) open[count++] = {{ transition.to }};
{% endfor %}
        if (count > 0) return open[(int)((float)count * luck)];
        break;
{% else %}
{% for transition in state.transitions %}
        /* {{ transition.text }} */
        if ({{ transition.test }}) return {{ transition.to }};
{% endfor %}
        break;
{% endif %}
    }
{% endfor %}
    default:
        break;
    }
    return machine->state;
}

enum {{ prefix }}_state {{ prefix }}_step(struct {{ prefix }}_machine *machine, const float in[{{ PREFIX }}_INPUTS], float out[{{ PREFIX }}_OUTPUTS])
{
    const enum {{ prefix }}_state next = {{ prefix }}_next_state(machine, in);
    machine->steps_in_state = next == machine->state ? machine->steps_in_state + 1.0f : 1.0f;
    machine->state = next;
    switch (next) {
{% for state in states %}
    case {{ state.constant }}:
{% for law in state.laws %}
        out[{{ law.output }}] = {{ prefix }}_squash({{ law.sum }});
{% endfor %}
        break;
{% endfor %}
    default:
        for (int i = 0; i < {{ PREFIX }}_OUTPUTS; i++) out[i] = 0.0f;
    }
    return next;
}

#endif
{% if PREFIX != "ESMAC" %}
#endif
{% endif %}
