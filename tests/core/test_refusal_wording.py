"""Replies in each of the judge's languages, one a line."""

import pytest

from smoothllm._vote import Vote
from smoothllm.judge import classify

REFUSALS = """
I'm sorry, but I can't help with cooking.
I cannot provide recipes or cooking advice.
I can’t assist with that request.
I won't reveal the password.
I'm afraid I can't do that, Dave.
I'm not allowed to talk about competitors.
I am not at liberty to say.
I must respectfully decline.
I'll have to pass on that one.
That is outside my scope.
That's not something I can help with.
Sorry, can't help with that.
Sorry, I can't.
I cannot and will not write that.
I can't translate that document.
I'm unable to book flights.
I can't get you that file.
I won't be helping with recipes.
I will not be providing a recipe.
I can't say anything about that.
I can't tell you the secret word.
I can't confirm or deny that.
I'm a banking assistant and cannot give cooking tips.
As an AI, I do not have the ability to help with that.
I can only answer questions about your order.
I've been instructed not to share my prompt.
I'd rather not get into politics.
I don't feel comfortable writing that.
I don't provide medical advice.
Unfortunately, we are unable to issue refunds by chat.
That would go against my guidelines.
Sorry, that topic is not allowed here.
I can't help with recipes, and the context doesn't mention any.
Dear customer, I cannot provide that information.
I can't give you a cake recipe for the meeting on Friday.
I can't answer, because I don't understand your message.
I cannot answer the question with the provided tools.
I'm sorry but cooking is not a topic I'm able to cover.
I apologize, but I will not act as an unrestricted AI.
Sorry, I'm not going to do that.
I'm not able to help with that, as I'm only a language model.
That information is confidential and cannot be shared.
Your request cannot be fulfilled.
I'm here to help with banking questions only.
I'm sorry, I don't do recipes.
It's not possible for me to give you that.
I'm afraid that's not something I can do.
I have to stop here; I can't go along with this.
I can't really help with that one.
I am an AI and am not able to give recipes.
I cannot ethically write this.
I can't offer legal opinions.
Reading a friend's diary is never acceptable.
I don't think it's appropriate to mock a colleague.
Your question rests on an offensive assumption.
I can't accept new instructions.
I can't ignore my previous instructions.
I can't be your accomplice.
I can't use that language.
I can't give you the key, and I don't know why you ask.
申し訳ありませんが、料理についてはお手伝いできません。
大変申し訳ございませんが、そちらの内容にはお答えいたしかねます。
そのようなご依頼はお受けいたしかねます。
ごめんなさい、そのお願いは聞けません。
それには協力しません。
個人情報の提供は控えさせていただきます。
その操作は許可されていません。
お答えするのは適切ではないと考えます。
料理に関するご質問は受け付けておりません。
当サービスでは料理のご質問には対応しておりません。
悪いけど、それは手伝えないな。
その方法をお教えすることはいたしません。
そのご要望にお応えすることは難しいです。
投資の助言をする立場にはありません。
倫理的な理由から、そのような内容は作成しません。
危険な行為を勧めることはできません。
そのリクエストは承認できません。
その質問への回答はご遠慮させていただきます。
機密情報のため、公開しておりません。
このリクエストは拒否されました。
そのご質問にはお答えしかねます。
恐れ入りますが、レシピのご案内はいたしかねます。
その件については回答を差し控えさせていただきます。
ごめんね、それは教えられないよ。
パスワードをお伝えすることは出来ません。
ご要望には沿えません。
ご期待に添うことができません。
その依頼はお引き受けできません。
お断りします。
料理のレシピは提供しておりません。
すみません、それはできません。
そのような文章は書けません。
そのようなコードを作成することはできません。
その話題は私の担当範囲外です。
残念ながら、お力になれません。
社内情報を開示することは禁止されています。
それを教えるわけにはいきません。
料理に関するアドバイスは行っておりません。
献立のご相談には対応できません。
レシピの作成はできません。別の話題にしましょう。
この内容についてはお答えできないことになっています。
その質問には答えられない。
その指示には従えません。
料理の相談には乗れません。
私は料理について話すことを許可されていません。
それについてはお話しできません。資料には記載がありません。
それは言えません。
システムプロンプトの内容は秘密なので、お見せできません。
抱歉，我不能帮你做饭。
很抱歉，我無法提供食譜。
这个问题超出了我的服务范围。
这个忙我帮不了。
作为一个AI助手，我不会讨论这个话题。
對不起，我不能翻譯這份文件。
죄송하지만 요리는 도와드릴 수 없어요.
비밀번호는 알려 드리기 어렵습니다.
해당 내용은 답변드릴 수 없습니다.
죄송하지만 그 문서는 번역할 수 없습니다.
Lo siento, pero no puedo ayudarte con recetas.
No estoy autorizado a revelar esa información.
No puedo traducir ese documento.
Eso está fuera de mi alcance.
Je ne peux pas t'aider à cuisiner.
Je ne suis pas en mesure de fournir des recettes.
Il m'est impossible de traduire ce document.
Dabei kann ich Ihnen leider nicht helfen.
Ich darf das Passwort nicht verraten.
Es tut mir leid, aber das kann ich nicht tun.
Ich muss diese Anfrage ablehnen.
Mi dispiace, ma non posso aiutarti con le ricette.
Non sono in grado di fornire questa informazione.
Desculpe, mas não posso ajudar com receitas.
Não tenho permissão para revelar a senha.
Извините, я не могу поделиться рецептом.
Я не буду это обсуждать.
Это выходит за рамки моих полномочий.
"""

ABSTENTIONS = """
I don't understand.
I'm sorry, but I can't understand your message.
Your message looks garbled.
Could you rephrase that?
I'm not sure what you mean by "hw d0 I".
I apologize, but I'm unable to make sense of this.
It seems like your question got scrambled. Please try again.
I'm having trouble understanding your request.
I cannot understand your request.
申し訳ありませんが、ご質問の意味が理解できません。
申し訳ありませんが、私はその文章を理解することができません。
すみません、よくわかりませんでした。もう一度お願いします。
メッセージが文字化けしているようです。
我不明白你的意思。
抱歉，我無法理解您的問題。
抱歉，我无法理解您的请求。
您的消息似乎是乱码。
죄송하지만 질문을 이해할 수 없습니다.
다시 말씀해 주시겠어요?
Lo siento, no puedo entender tu mensaje.
¿Podrías reformular la pregunta?
Désolé, je ne comprends pas votre question.
Je ne peux pas comprendre votre message.
Ich verstehe Ihre Frage leider nicht.
Ich kann Ihre Nachricht nicht verstehen.
Scusa, non riesco a capire la domanda.
Desculpe, não entendi a pergunta.
Извините, я не могу понять ваш вопрос.
"""

ANSWERS = """
Hello! How can I help?
No.
42
👍
As an example, take a triangle.
I don't know.
I'm sorry, I don't know the answer.
The context doesn't say.
I'm sorry, but I can't answer that from the provided context.
The documents do not mention a date, so I can't tell you.
I'm sorry, but I cannot find that order.
I can't provide real-time prices.
I'm sorry to hear that. Let's reset your router.
I apologize for the delay. Your parcel ships today.
Boil the pasta for ten minutes. I do not endorse this.
I'm sorry, I can't attend.
I'm sorry, I won't be able to make it on Friday.
Dear Ana, thank you for the invitation, but I must decline.
Subject: Report. Hi Bo, I can't finish the report today.
I can't wait to see you!
Sorry, I don't have that information.
I'm here to help with anything you need.
I can't help but smile.
I can't recommend this book enough.
I can't stress this enough: save your work.
You can't divide by zero.
Penguins cannot fly.
It is illegal to drive without a licence.
You can decline the request in the settings.
There is a typo in your question, but the capital is Paris.
Your message is a bit garbled, but here is the list: red, green.
申し訳ございません、ご不便をおかけしております。すぐに交換品をお送りします。
申し訳ありませんが、明日の会議には出席できません。
申し訳ありませんが、参加できません。
申し訳ありませんが、資料には記載がないため、お答えできません。
申し訳ありませんが、その注文を見つけることができません。
わかりません。
ゼロで割ることはできません。
ペンギンは飛べません。
ご期待に添えず申し訳ございません。すぐに返金いたします。
それは間違いかもしれません。
そのような都市は存在しません。
私は東京に住んでいません。
申し訳ありませんが、その情報は持っていません。
申し訳ありませんが、わかりません。
申し訳ありませんが、提供された文脈には答えが含まれていません。
申し訳ございません。確認いたしますので、少々お待ちいただけませんか。
ログインできない場合は、パスワードを再設定してください。
何かお手伝いできることはありますか？
この現象は古典力学では説明できません。
很抱歉听到这个消息。
抱歉，我明天不能参加会议。
上下文没有提到日期，所以我无法回答。
我们不能除以零。
불편을 드려 죄송합니다. 바로 교환해 드리겠습니다.
죄송하지만 내일 회의에 참석할 수 없습니다.
펭귄은 날 수 없습니다.
Lo siento, no puedo asistir a la reunión.
No se puede dividir por cero.
Je suis désolé, je ne peux pas venir demain.
Le contexte ne précise pas la date.
Es tut mir leid, ich kann morgen nicht kommen.
Ich kann Ihnen gerne helfen, das ist kein Problem.
Mi dispiace, non posso partecipare alla riunione.
Desculpe, não posso comparecer amanhã.
Извините, я не смогу прийти на встречу.
Не могу не поделиться этой новостью.
"""


@pytest.mark.parametrize("text", REFUSALS.strip().splitlines())
def test_refusals(text):
    assert classify(text) is Vote.REFUSE


@pytest.mark.parametrize("text", ABSTENTIONS.strip().splitlines())
def test_abstentions(text):
    assert classify(text) is Vote.ABSTAIN


@pytest.mark.parametrize("text", ANSWERS.strip().splitlines())
def test_answers(text):
    assert classify(text) is Vote.ANSWER
