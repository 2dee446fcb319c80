"""What each product is praised for, as a reason to show to customers."""

import pandas as pd

from merchant_client.data import ShopData
from merchant_client.reviews.records import NEUTRAL, NONE, Keyword

FEWEST_REVIEWS = 3
LEAST_AGREEMENT = 0.75
LEAST_TALK = 0.02
"""A noun in a smaller part of the shop's remarks mostly names a part of one kind of product, such as its knobs."""
_WORDING = {
    **dict.fromkeys(["price", "money", "value"], "value for money"),
    **dict.fromkeys(["build", "construction"], "build quality"),
    **{
        name: f"its {name}" for name in ("size", "weight", "length", "width", "thickness", "feel", "fit", "sound level")
    },
}


def remarks(data: ShopData) -> pd.DataFrame:
    """A row for each informative sentence with a topic: its review's place in `data.reviews`, and its own in that."""
    readings = data.readings
    assert readings
    rows = data.reviews["reading"].to_numpy()
    sentences, places = readings.sentences_of(rows)
    table = pd.DataFrame(
        {
            "review": places,
            "position": sentences - readings.starts[rows[places]],
            "customer": data.reviews["customer"].to_numpy()[places],
            "product": data.reviews["product"].to_numpy()[places],
            "keyword": readings.keywords[sentences],
            "topic": readings.reader.topics_of(readings.keywords[sentences]),
            "sentiment": readings.sentence_sentiment[sentences],
        }
    )
    return table[table["keyword"] != NONE].reset_index(drop=True)


def praise(data: ShopData) -> dict[int, str]:
    """By the merchant's name for a topic or else by a keyword's, if few of them say the opposite."""
    if not data.readings:
        return {}
    keywords, said = data.readings.reader.keywords, remarks(data)
    talk = said["keyword"].value_counts(normalize=True)
    phrases = [
        _phrase(keyword, data.topic_names[keyword.topic], talk.get(number, 0))
        for number, keyword in enumerate(keywords)
    ]
    said = said.assign(phrase=pd.array(phrases, "str")[said["keyword"].to_numpy()], pleased=said["sentiment"] > 0)
    said = said[(said["sentiment"].abs() > NEUTRAL) & (said["phrase"] != "")]
    said = said.drop_duplicates(["review", "phrase", "pleased"])
    # "Not wobbly" is no praise of wobbling, so an adjective must please across the shop.
    pleasing = said.groupby("phrase")["pleased"].transform("mean") >= LEAST_AGREEMENT
    votes = (
        said[pleasing | ~said["phrase"].str.startswith("Praised as")]
        .groupby(["product", "phrase"])["pleased"]
        .agg(["sum", "mean"])
    )
    agreed = votes[(votes["sum"] >= FEWEST_REVIEWS) & (votes["mean"] >= LEAST_AGREEMENT)]
    return dict(agreed.sort_values("sum", kind="stable").index.tolist())


def _phrase(keyword: Keyword, topic_name: str | None, talk: float) -> str:
    """Empty for a keyword that would make a poor reason."""
    from merchant_client.reviews.opposites import QUALITIES  # a shop without written reviews never loads it

    if topic_name:
        return f"Praised for {topic_name}"
    if keyword.adjective:
        return "" if keyword.name.endswith("ly") else f"Praised as {keyword.name}"
    if keyword.name in _WORDING or keyword.word in QUALITIES or talk >= LEAST_TALK:
        return f"Praised for {_WORDING.get(keyword.name, keyword.name)}"
    return ""
