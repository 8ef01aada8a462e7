-- How the bot is doing, for admins. No words are counted, or kept for the count.

create table asked (
    id text primary key,
    asked_at timestamptz not null default clock(),
    answered boolean not null
);
create index on asked (asked_at);

create table thumbs (
    asked_id text references asked on delete cascade,
    person_id bigint references people,
    up boolean not null,
    primary key (asked_id, person_id)
);
alter table asked enable row level security;
alter table thumbs enable row level security;
create policy nobody on asked using (false);
create policy nobody on thumbs using (false);

-- An answer that only its asker was shown counts too.
create function count_question(key text, was_answered boolean) returns void
language sql security definer set search_path from current
begin atomic
    insert into asked (id, answered) values (key, was_answered)
    on conflict (id) do update set answered = asked.answered or was_answered;
end;

create function give_thumb(key text, is_up boolean) returns void
language sql security definer set search_path from current
begin atomic
    insert into thumbs select id, person, is_up from asked, current_person() as person
    where id = key and person is not null
    on conflict (asked_id, person_id) do update set up = is_up;
end;

-- Only questions that were asked in public or sent on to a person, in scopes that the admin reads.
create function report_for(admin bigint, until timestamptz) returns jsonb
language sql stable
begin atomic
    with week as (select tstzrange(until - interval '7 days', until, '(]') as span),
    questions as (select * from asked, week where asked_at <@ span),
    decided as (
        select decided_at - proposed_at as took
        from decisions as d join versions as v on v.id = version_id join scopes on scopes.id = d.scope_id, week
        where decided_at <@ span and scopes.kind not in ('private', 'channel') and via <> 'withdrawal'),
    raised as (select resolved_at - raised_at as took from blockers, week where raised_at <@ span)
    select jsonb_build_object(
        'until', until,
        'questions', (select count(*) from questions),
        'answered', (select count(*) from questions where answered),
        'thumbs_up', (select count(*) from thumbs join questions on id = asked_id where up),
        'thumbs_down', (select count(*) from thumbs join questions on id = asked_id where not up),
        'decided', (select count(*) from decided),
        'time_to_decide', (select extract(epoch from percentile_cont(0.5) within group (order by took))
                           from decided),
        'blockers', (select count(*) from raised),
        'resolved', (select count(took) from raised),
        'time_to_resolve', (select extract(epoch from percentile_cont(0.5) within group (order by took))
                            from raised),
        'unanswered', array(
            select jsonb_build_object(
                'times', count(*), 'id', (array_agg(id order by held_at desc))[1],
                'text', (array_agg(fields ->> 'text' order by held_at desc))[1])
            from held_texts
            where kind = 'question' and held_at <= until
              and shared_in in (select scope_id from access where person_id = admin)
            group by gist, shared_in order by count(*) desc, max(held_at) desc limit 5));
end;

create function require_admin() returns void
language sql stable
return (select refuse(403, 'Only an admin may do that.') where not is_admin());

create function my_report() returns jsonb
language sql stable security definer set search_path from current
begin atomic
    select require_admin();
    select report_for(current_person(), clock());
end;

-- From Monday at nine on each admin's own clock, unless nobody asked anything that week.
create function send_weekly_reports() returns void
language sql security definer set search_path from current
begin atomic
    select add_errand(jsonb_build_object(
        'kind', 'report', 'key', concat(id, ' ', monday::date), 'to_id', id, 'personal', true,
        'facts', jsonb_build_object('until', monday at time zone zone)))
    from admins join people on id = person_id, coalesce(time_zone, 'UTC') as zone,
         lateral (select date_trunc('week', (clock() at time zone zone) - interval '9 hours')
                         + interval '9 hours') as latest (monday)
    where exists (select from asked where asked_at <= monday at time zone zone
                                      and asked_at > (monday at time zone zone) - interval '7 days');
    delete from asked where asked_at < clock() - interval '90 days';
end;

-- Answers a question and those grouped with it. Each asker of the last month hears.
create function answer_unanswered(held text, words text, memory text) returns void
language plpgsql security definer set search_path from current as $$
declare
    question held_texts := (select h from held_texts as h where id = held and kind = 'question');
    same text[] := array(select id from held_texts
                         where (gist, shared_in) = (question.gist, question.shared_in));
begin
    perform require_admin();
    if holds(current_person(), question.shared_in, 'reader') is not true then
        perform refuse(404, 'That has been dealt with already, or I no longer have it.');
    end if;
    perform owe_reply(person_id, shared_in, fields, words, memory) from (
        select distinct on (person_id) * from held_texts
        where id = any(same) and held_at > clock() - interval '30 days' and person_id <> current_person()
        order by person_id, held_at desc) as latest;
    update errands set outcome = 'Answered', closed_by = current_person()
    where kind = 'question' and outcome is null and facts ->> 'held' = any(same);
    perform withdraw(null, id) from errands where kind = 'question' and facts ->> 'held' = any(same);
    delete from held_texts where id = any(same);
end $$;

-- What a card quotes is read when it is drawn, so that an errand keeps no copy of it.
create function errand_extras(e errands) returns jsonb
language sql stable
return case e.kind
    when 'wrong' then jsonb_build_object('quote', (
        select string_agg(text, E'\n' order by start) from passages
        where record_id = e.record_id and e.facts -> 'passages' @> to_jsonb(id)))
    when 'report' then jsonb_build_object('report', (
        select report_for(person_id, (e.facts ->> 'until')::timestamptz) from admins
        where person_id = e.to_id and e.outcome is null))
    else '{}' end;

create or replace function errand_json(e errands) returns jsonb
language sql stable
return errand_extras(e) || jsonb_build_object(
    'id', e.id, 'kind', e.kind, 'facts', e.facts, 'outcome', e.outcome, 'record_id', e.record_id,
    'scope', (select name from scopes where id = e.scope_id),
    'sender', name_of(e.from_id), 'closed_by', name_of(e.closed_by),
    'memories', array(
        select to_jsonb(shown) from unnest(e.memory_ids) with ordinality as listed (id, place),
        lateral (select * from proposals as p
                 where p.id = listed.id and status = 'approved' and decided_at <= e.created_at
                 order by number desc limit 1) as shown
        order by place));

create or replace function review_in(d deliveries) returns jsonb
language sql stable
return jsonb_build_object(
    'proposal', (select to_jsonb(p) from proposals as p where version_id = d.version_id),
    'changed_to', (
        select to_jsonb(later) from versions as v join proposals as later on later.id = v.memory_id
        where v.id = d.version_id and later.number > v.number and later.decided_at is not null
        order by later.number limit 1),
    'hints', array(
        select jsonb_build_object('relation', relation, 'other', to_jsonb(other))
        from hints join in_use as other on other.version_id = other_id
        where hints.version_id = d.version_id
          and (other.scope_id = hints.scope_id or holds(d.person_id, other.scope_id, 'reader'))
        order by relation, other_id limit 3),
    'official_hints', array(
        select jsonb_build_object('text', c.text, 'source', c.source, 'url', c.url)
        from official_hints as h join versions as v on v.id = h.version_id
        join passages as p on p.id = passage_id join cited_passages as c on c.id = passage_id
        where v.id = d.version_id and c.official
          and (p.scope_id = v.scope_id or holds(d.person_id, p.scope_id, 'reader'))
        order by p.id),
    'proposals', (select count(*) from deliveries
                  where (id = d.id or carried_by = d.id) and version_id is not null),
    'errand', (select errand_json(e) from errands as e where id = d.errand_id));

create function setup_steps() returns jsonb
language sql stable security definer set search_path from current
begin atomic
    select require_admin();
    select jsonb_build_object(
        'documents', exists (select from records where kind = 'document' and scope_id in (
            select scope_id from current_roles())),
        'invited', exists (select from chat_places where not direct) or exists (select from captures),
        'approvers', exists (select from grants where role = 'approver'),
        'agent', exists (select from agents),
        'drill', exists (select from blockers where starts_with(key, 'drill:') and holder_id is not null));
end;

create function start_team_drill() returns text
language sql security definer set search_path from current
begin atomic
    select require_admin();
    select start_drill(null);
end;

-- For what needs an admin's hand but holds nothing up. It is said again each month that it lasts.
create function tell_admins(topic text, words text) returns void
language sql security definer set search_path from current
begin atomic
    select add_errand(jsonb_build_object(
        'kind', 'notice', 'key', topic || to_char(clock(), ' YYYY-MM'),
        'facts', jsonb_build_object('text', words)));
end;

grant execute on function count_question, give_thumb, my_report, answer_unanswered, setup_steps,
                          start_team_drill, tell_admins to scrubjay_gateway;
grant execute on function send_weekly_reports to scrubjay_worker;
